// The constructor has no control flow, so no hash, and its first region is a macro's expansion.
#define FIRST 1

struct Pair {
    int a, b;

    Pair() : a(FIRST)
    {
        b = 2;
    }
};

int main()
{
    Pair pair;

    return pair.a + pair.b - 3;
}
