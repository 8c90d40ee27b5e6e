"""The scalar types of the Kubernetes API, each with values at and past its bounds."""

from tests.differential.shapes import Leaf, Text


def words(text):
    return tuple(text.split())


def long(*limits):
    """At each limit and one byte past it, in ASCII and in two-byte characters."""
    return tuple(
        text
        for limit in limits
        for text in ("a" * limit, "a" * (limit + 1), "é" * (limit // 2), "é" * (limit // 2) + "aa")
    )


def domain(length):
    return ("a" * 49 + ".") * ((length - 1) // 50) + "b" * ((length - 1) % 50 + 1)


def name(*sound, odd=()):
    """Names of every format get the same odd values, so that no format is taken on trust."""
    return Text(sound, _ODD_NAMES + tuple(odd) * (len(_ODD_NAMES) // (len(odd) or 1)))


def enum(*sound, odd=()):
    return Text(sound, ("", "", "Other", sound[0].lower(), *sound, *odd))


def integer(*sound, odd=()):
    bounds = (2**31 - 1, 2**31, -(2**31), -(2**31) - 1, 2**63 - 1, 2**63, -(2**63))
    return Leaf(sound, (0, -1, 1, 2, *odd) * 5 + bounds)


def json_object(size):
    return {"a": "x" * (size - len('{"a":""}'))}


_ODD_NAMES = (
    *("", "", " ", "a b", "a\n", "\u212a", "\u017f"),
    *words("a A 0 1a a1 aB a-b a_b a.b a..b a.-b -a a- .a a. _a a_ . .. - a% é a:b * a,b"),
    *words("a/b a/ /a / a//b a/b/c A/b a/B a.b/c_d a_b/c a/1 a/-b a/b.c kubernetes.io/a"),
    *long(32, 63),
    *("a" * 52, "a" * 53, "a" * 253, "a" * 254, domain(63), domain(64), domain(253), domain(254)),
    *(f"{domain(d)}/{'n' * n}" for d in (1, 63, 64, 253, 254) for n in (1, 32, 33, 63, 64)),
)

BOOLEAN = Leaf((True, False))
TRUE = Leaf((True,), (False,))
FREE_TEXT = Text(("text", "some text"), ("", "<&>", '"\\', "\u2028", *long(64, 128, 256, 1024)))
LABEL_KEY = name("key#", "key#", "example.com/key#")
LABEL_VALUE = name("v#", "v#", "Other_#")
NODE_NAME = name("node-#", "node#.example.com")
UID = Text(
    ("00000000-0000-4000-8000-00000000000#", "abcdef00-0000-4000-8000-00000000000#"),
    (
        *("", "a", "0" * 32, "0" * 36, "ABCDEF00-0000-4000-8000-000000000000"),
        *words("""abcdef00000040008000000000000000 {abcdef00-0000-4000-8000-000000000000}
        urn:uuid:abcdef00-0000-4000-8000-000000000000 00000000-0000-0000-0000-000000000000
        URN:UUID:abcdef00-0000-4000-8000-000000000000 xabcdef00-0000-4000-8000-000000000000x
        abcdef00-0000-4000-8000-00000000000g abcdef0-00000-4000-8000-000000000000"""),
    ),
)
TIME = Text(
    ("2025-01-02T03:04:05Z", "2025-06-07T08:09:10Z"),
    (
        *("", "2025-01-02 03:04:05Z", 0),
        *words("""2025-01-02T03:04:05.5Z 2025-01-02T03:04:05,5Z 2025-01-02T04:04:05+01:00
        2025-01-02T03:04:05.1234567891Z 0001-01-01T00:00:00Z
        0001-01-01T01:00:00+01:00 0000-01-01T00:00:00Z 1970-01-01T00:00:00Z 1969-12-31T23:59:59Z
        9999-12-31T23:59:59Z 2024-02-29T00:00:00Z 2025-02-29T00:00:00Z 2025-01-02T24:00:00Z
        2025-01-02T03:04:60Z 2025-01-02T3:04:05Z 2025-01-02t03:04:05z 2025-01-02T03:04:05
        2025-01-02 2025-01-02T03:04:05+24:00 2025-01-02T03:04:05+25:00 2025-01-02T03:04:05+01:60
        2025-01-02T03:04:05+0100"""),
    ),
)
VERSION = Text(
    ("1.2.3", "0.1.0-rc.1+build.5"),
    (
        *("", "1.0.0-" + "a" * 58, "1.0.0-" + "a" * 59, "9" * 30 + ".0.0", "x" * 65),
        *words("""1 1.2 1.2.3.4 v1.2.3 01.2.3 1.02.3 1.2.03 1.2.3- 1.2.3+ 1.2.3-01 1.2.3-0a 1.2.3-0
        1.2.3+01 1.2.3-a..b 1.2.3-a_b 1.2.3+a+b 1.2.3--- 0.0.0 -1.2.3 \u0661.2.3"""),
    ),
)
ADDRESS = Text(
    ("192.0.2.#/24", "2001:db8::1#/64"),
    (
        "",
        *words("""192.0.2.1 192.0.2.0/24 192.0.2.1/0 192.0.2.1/32 192.0.2.1/33 192.0.2.1/024
        192.0.2.1/+24 192.0.2.1/-1 192.0.2.1/ 192.0.02.1/24 192.0.2.256/24 192.0.2/24 0.0.0.0/0
        ::/0 ::1/128 ::1/129 2001:DB8::1/64 2001:db8:0:0:0:0:0:1/64 2001:0db8::1/64 fe80::1%eth0/64
        ::ffff:192.0.2.1/120 ::ffff:192.0.2.1/24 ::ffff:c000:201/120 ::192.0.2.1/120 ::c000:201/120
        1:0:0:2::3/64 1::2:0:0:0:3/64 1::2:0:0:3:4/64 1:0:0:2::3:4/64 1:2:3:4:5:6::8/64
        1:2:3:4:5:6:0:8/64 1::2::3/64 [::1]/64 64:ff9b::192.0.2.1/96 1.2.3.4/8/8"""),
    ),
)
JSON_OBJECT = Leaf(
    ({"mode": "fast"}, {"kind": "Config", "sizes": [1, 2.5, None, {"a": "<é>"}]}),
    (
        *({}, [], [{}], "", "text", "{}", 0, 1.5, True, None, {"": None}, {"a": 2**63}),
        *(json_object(10 * 1024), json_object(10 * 1024 + 1)) * 2,
        *({"a": "é" * 5116}, {"a": "é" * 5117}, "x" * 10 * 1024),
    ),
)

_ODD_QUANTITIES = (
    *("", " 1", "1 ", "1 Gi", 1, 0, -1, 1.5, 8, 2**63),
    *words("""0 -0 -1 +1 . .5 5. 0.1 1m 999m 1001m 1500m 1n 0.1n 1u 1k 1K 1Ki 1ki 1KiB 1GB 1e3 1E3
    1e-3 1e+3 1e 1E 1Ei 7Ei 8Ei 9Ei 1e18 1e19 1e30 1e-30 1e1.5 1.5Gi 0.5Ki 1.0 01 2000m 4000m 8.0
    9223372036854775807 9223372036854775808 18446744073709551616 -9223372036854775808
    -1.5Gi -1Pi 0x10 1_0 + - Gi m e3 1.2.3 1i 1mi \u0661"""),
)


def quantity(*sound):
    def odd(rng):
        if (roll := rng.random()) < 0.5:
            return "0" if roll < 0.12 else rng.choice(_ODD_QUANTITIES)
        digits = rng.choice((str(rng.randint(-1, 17)), f"{rng.uniform(0, 17):.2f}"))
        return digits + rng.choice(("", "", "", "", "000m", "m", "k", "Ki", "Gi", "e0", "e1"))

    return Text(sound, odd)
