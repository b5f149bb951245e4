# Usage: awk -f scripts/options.awk src/cli/options.txt TEMPLATE
# Copies TEMPLATE, and fills in these lines from the description of the options:
#
#   @HELP COMMAND@              its --help
#   @MAN COMMAND@               its options, for a manual page
#   @COMPLETION@                a line for each option: COMMAND|-x|--NAME|VALUE|CHOICES
#   @C@                         for each command, the macros NAME_HELP, NAME_LETTERS and NAME_OPTIONS
#   <!-- options: COMMAND -->   stays, and the Markdown table under it is replaced

function fail(message) {
    printf "%s:%d: %s\n", FILENAME, FNR, message >"/dev/stderr"
    exit 1
}

function read_option(text,    words, count, at) {
    last[command] = ++options
    if (!first[command])
        first[command] = options
    count = split(text, words, /,? /)
    at = 1
    if (words[at] !~ /^--/)
        letter[options] = words[at++]
    name[options] = words[at++]
    value[options] = at <= count ? words[at] : ""
}

function read_description(    key, text) {
    key = $1
    text = substr($0, length(key) + 2)
    if (key == "command")
        known[commands[++command_count] = command = text]
    else if (key == "summary")
        summary[command] = text
    else if (key == "before" || key == "after")
        lines[command, key] = lines[command, key] text "\n"
    else if (key == "option")
        read_option(text)
    else if (key == "help" || key == "manual" || key == "choices" || key == "variable")
        about[options, key] = about[options, key] (about[options, key] == "" ? "" : " ") text
    else if (key != "" && key != "#")
        fail("unknown keyword " key)
}

function spelling(option) {
    return (letter[option] == "" ? "" : letter[option] ", ") name[option]
}

function wrap(text, indent,    words, count, i, column, result) {
    count = split(text, words, " ")
    column = indent
    for (i = 1; i <= count; i++) {
        if (i > 1 && column + length(words[i]) >= 96) {
            result = result sprintf("\n%" indent "s", "")
            column = indent
        } else if (i > 1) {
            result = result " "
            column++
        }
        result = result words[i]
        column += length(words[i])
    }
    return result
}

function help_of(command,    i, left, width, text, result) {
    for (i = 1; command == "gpuprof" && i <= command_count; i++)
        if (summary[commands[i]] != "")
            result = result sprintf("  %-9s %s\n", substr(commands[i], 9), summary[commands[i]])
    for (i = first[command]; i && i <= last[command]; i++) {
        left[i] = (letter[i] == "" ? "    " : "") spelling(i) (value[i] == "" ? "" : " " value[i])
        if (length(left[i]) > width)
            width = length(left[i])
    }
    for (i = first[command]; i && i <= last[command]; i++) {
        text = about[i, "help"]
        gsub(/`/, "", text)
        result = result sprintf("  %-" width "s  %s\n", left[i], wrap(text, width + 4))
    }
    return lines[command, "before"] (result == "" ? "" : "\n" result) \
        (lines[command, "after"] == "" ? "" : "\n" lines[command, "after"])
}

function sentences(option,    text) {
    text = about[option, "help"]
    text = toupper(substr(text, 1, 1)) substr(text, 2) "."
    return about[option, "manual"] == "" ? text : text " " about[option, "manual"]
}

function roff(text,    parts, count, i, result) {
    count = split(text, parts, "`")
    for (i = 1; i <= count; i++) {
        if (i % 2 == 0)
            gsub(/-/, "\\-", parts[i])
        result = result (i % 2 ? parts[i] : "\\fB" parts[i] "\\fR")
    }
    return result
}

function print_man(command,    i) {
    for (i = first[command]; i <= last[command]; i++)
        printf ".TP\n%s%s%s\n%s\n", roff("`" spelling(i) "`"),
            value[i] == "" ? "" : " \\fI" value[i] "\\fR",
            about[i, "variable"] == "" ? "" : roff(" (`" about[i, "variable"] "`)"),
            roff(sentences(i))
}

function print_markdown(command,    i, variables) {
    for (i = first[command]; i <= last[command]; i++)
        variables = variables about[i, "variable"]
    print "| Option | Meaning |" (variables == "" ? "\n|---|---|" : " Variable |\n|---|---|---|")
    for (i = first[command]; i <= last[command]; i++) {
        if (name[i] == "--help" || name[i] == "--version")
            continue
        printf "| `%s%s` | %s |", spelling(i), value[i] == "" ? "" : " " value[i], sentences(i)
        print variables == "" ? "" : about[i, "variable"] == "" ? " |" : " `" about[i, "variable"] "` |"
    }
}

function print_completion(    c, i) {
    for (c = 1; c <= command_count; c++)
        for (i = first[commands[c]]; i && i <= last[commands[c]]; i++)
            print commands[c] "|" letter[i] "|" name[i] "|" value[i] "|" about[i, "choices"]
}

function identifier(text) {
    sub(/^(gpuprof |--)/, "", text)
    gsub(/-/, "_", text)
    return toupper(text)
}

# An option without a letter is OPTION_NAME, which is the same number in every command.
function print_c(command,    i, text, code, letters, table) {
    text = help_of(command)
    gsub(/"/, "\\\"", text)
    gsub(/\n/, "\\n", text)
    printf "\n#define %s_HELP \"%s\"\n", identifier(command), text
    if (command !~ /^gpuprof /)
        return
    for (i = first[command]; i <= last[command]; i++) {
        code = letter[i] == "" ? "OPTION_" identifier(name[i]) : "'" substr(letter[i], 2) "'"
        if (letter[i] != "")
            letters = letters substr(letter[i], 2) (value[i] == "" ? "" : ":")
        else if (!numbered[code]++)
            printf "#define %s %d\n", code, 256 + i
        table = table sprintf("{\"%s\", %s_argument, NULL, %s}, ", substr(name[i], 3),
            value[i] == "" ? "no" : "required", code)
    }
    printf "#define %s_LETTERS \"%s\"\n", identifier(command), letters
    printf "#define %s_OPTIONS {%s{0}}\n", identifier(command), table
}

function named_command(pattern,    text) {
    text = $0
    gsub(pattern, "", text)
    if (!(text in known))
        fail("unknown command " text)
    return text
}

NR == FNR { read_description(); next }
in_table && /^\|/ { next }
{ in_table = 0 }
/^@HELP .*@$/ { printf "%s", help_of(named_command("^@HELP |@$")); next }
/^@MAN .*@$/ { print_man(named_command("^@MAN |@$")); next }
/^@COMPLETION@$/ { print_completion(); next }
/^@C@$/ { for (number = 1; number <= command_count; number++) print_c(commands[number]); next }
{ print }
/^<!-- options: .* -->$/ { print_markdown(named_command("^<!-- options: | -->$")); in_table = 1 }
