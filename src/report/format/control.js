/* Part of a gpuprof report. */
"use strict";

const THEME_KEY = "gpuprof-theme";
const root = document.documentElement;

function sortValue(cell) {
    if (cell.dataset.value) return Number(cell.dataset.value);
    if (cell.classList.contains("n")) return Number(cell.textContent.replace(/[~,+]/g, "")) || 0;
    return cell.textContent;
}

/* Counts start with the highest. Names start with the first, and shares with the lowest. */
function sortBy(heading) {
    const previous = heading.getAttribute("aria-sort");
    const descending = previous ? previous === "ascending" : heading.classList.contains("n");
    const body = heading.closest("table").tBodies[0];
    const collator = new Intl.Collator(undefined, { numeric: true });
    const rows = Array.from(body.rows, (row) => ({ row, value: sortValue(row.cells[heading.cellIndex]) }));
    const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b));

    rows.sort((a, b) => (descending ? -1 : 1) * compare(a.value, b.value));
    for (const { row } of rows) body.append(row);
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
}

/* The first line of each stretch of lines that did not run. */
function missedStretches() {
    const counted = Array.from(document.querySelectorAll("tr.missed, tr.partial, tr.covered"));

    return counted.filter((row, i) => row.matches(".missed") && !(i && counted[i - 1].matches(".missed")));
}

function hottestLines() {
    for (let level = 5; level > 0; level--) {
        const cells = document.querySelectorAll(".heat" + level);

        if (cells.length) return Array.from(cells, (cell) => cell.parentNode);
    }
    return [];
}

/* Goes to the first of `rows` that comes after the current line, or before it, and wraps around. */
function goTo(rows, forwards) {
    const current = Number(location.hash.slice(2)) || 0;
    const ordered = forwards ? rows : rows.reverse();
    const isBeyond = (row) => (Number(row.id.slice(1)) - current) * (forwards ? 1 : -1) > 0;
    const next = ordered.find(isBeyond) || ordered[0];

    if (next) location.replace("#" + next.id);
}

const keys = new Map([
    ["n", () => goTo(missedStretches(), true)],
    ["p", () => goTo(missedStretches(), false)],
    ["b", () => goTo(Array.from(document.querySelectorAll("tr.partial")), true)],
    ["h", () => goTo(hottestLines(), true)],
]);

document.addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey) keys.get(event.key)?.();
});

document.addEventListener("click", (event) => {
    const heading = event.target.closest(".list th");

    if (heading) sortBy(heading);
    if (event.target.id === "theme") {
        root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
        localStorage.setItem(THEME_KEY, root.dataset.theme);
    }
});

/* Storage comes last: a sandboxed page, as on some CI servers, throws at any use of it. */
root.dataset.theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
root.dataset.theme = localStorage.getItem(THEME_KEY) || root.dataset.theme;
