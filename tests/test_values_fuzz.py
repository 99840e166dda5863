"""Mutates value specs, conditions, signatures and payloads under ASan and UBSan."""
import struct

from harness.fuzz import fuzz

# enum value_kind
(BOOL, SIGNED, UNSIGNED, HEX, OCTAL, NUMBER, CHARACTER, ENUM, FLAGS, ADDRESS, SYMBOL, POINTER,
 REFERENCE, C_STRING, CLOSURE, MAP, CHANNEL, FLOAT, COMPLEX, STRING, SLICE, INTERFACE, ARRAY,
 STRUCT, UNION) = range(1, 26)
TYPE_ADDRESS, FIRST_KEY = 0xfffe, 1 << 63 | 1


def kind(code, size, name="", element=0, extent=0, members=()):
    """A member is a name, a type counted from 1, and an offset or a number."""
    parts = [struct.pack("<IIQQQ", code, element, size, extent, len(members)) + name.encode()]
    parts += [struct.pack("<QQQ", of, offset, 0) + field.encode() for field, of, offset in members]
    return b"\0".join(parts) + b"\0"


def signature(size, *types):
    """One argument, v, of the last type."""
    return (struct.pack("<BBHIIIII", 1, 1, 16, len(types), 1, size, 0, 0) + b"".join(types) +
            struct.pack("<III", len(types), 0, size) + b"v\0")


def words(*numbers):
    return struct.pack(f"<{len(numbers)}Q", *numbers)


def block(origin, data, mark=None):
    return struct.pack("<HH", origin, mark or len(data)) + data


def seed(specs, condition, *parts):
    return f"{specs}\n{condition}\n".encode() + b"".join(
        struct.pack("<H", len(part)) + part for part in parts)


INT, TEXT = kind(SIGNED, 8, "int"), kind(STRING, 16, "string")
ERROR = kind(INTERFACE, 16, "error", extent=1)
PATH_ERROR = signature(8, TEXT, ERROR, kind(STRUCT, 48, "fs.PathError", members=[
    ("Op", 1, 0), ("Path", 1, 16), ("Err", 2, 32)]), kind(POINTER, 8, "*fs.PathError", 3))
TIME = signature(
    24, INT, TEXT,
    kind(STRUCT, 24, members=[("name", 2, 0), ("offset", 1, 16)]), kind(POINTER, 8, element=3),
    kind(STRUCT, 24, members=[("cacheStart", 1, 0), ("cacheEnd", 1, 8), ("cacheZone", 4, 16)]),
    kind(POINTER, 8, element=5),
    kind(STRUCT, 24, "time.Time", members=[("wall", 1, 0), ("ext", 1, 8), ("loc", 6, 16)]))
ERRNO = signature(8, kind(UNSIGNED, 8, "syscall.Errno"), kind(REFERENCE, 8, element=1))
EITHER = signature(
    16, kind(FLAGS, 4, members=[("A", 0, 1), ("B", 0, 2)]), kind(CHARACTER, 1),
    kind(ARRAY, 4, element=2, extent=4), kind(SIGNED, 8, "time.Duration"),
    kind(UNION, 16, members=[("mode", 1, 0), ("name", 3, 4), ("", 4, 8)]))


def named(name, *fields, parts=(INT, TEXT, ERROR)):
    """A struct whose fields take 24 bytes each, as "name:type"."""
    members = [(field.split(":")[0], int(field.split(":")[1]), 24 * i)
               for i, field in enumerate(fields)]
    return signature(24 * len(fields), *parts,
                     kind(STRUCT, 24 * len(fields), name, members=members))


def operands(*names):
    """Arguments and results alike: two numbers, and then an interface for each name."""
    parameters = b"".join(struct.pack("<III", 1 + (i > 1), 16 * i, 16) + name.encode() + b"\0"
                          for i, name in enumerate(("n", "ok", *names)))
    count = 2 + len(names)
    return (struct.pack("<BBHIIIII", 1, 1, 16, 2, *[count, 16 * count] * 2) + INT + ERROR +
            parameters * 2)


BYTES = (INT, TEXT, kind(UNSIGNED, 1, "uint8"), kind(SLICE, 24, element=3))
SUMMARISED = [
    named("context.valueCtx", "Context:3", "key:3", "val:3", "err:3", "deadline:1"),
    named("net/http.Request", "Method:2", "RequestURI:2", "ProtoMajor:1"),
    named("url.URL", *[f"{name}:2" for name in
                       "Scheme Opaque Host Path RawQuery Fragment ForceQuery".split()]),
    named("net.TCPAddr", "IP:4", "Port:1", "Zone:2", parts=BYTES),
    named("net.netFD", "net:2", "laddr:3", "raddr:3", "pfd:1"),
    named("bytes.Buffer", "buf:4", "off:1", "lastRead:1", parts=BYTES),
    named("big.Int", "abs:4", "neg:1", parts=BYTES),
    named("sync.RWMutex", "readerCount:1", "readerWait:1", "writerSem:1"),
    named("http.Response", "StatusCode:1", "ContentLength:1", "ProtoMajor:1"),
    named("sync.Mutex", "state:1", "sema:1"), named("sync.WaitGroup", "state:1", "noCopy:1"),
    named("atomic.Value", "v:3"), named("atomic.Bool", "v:1", "_:1"),
    named("strings.Builder", "buf:4", "addr:1", parts=BYTES), named("os.File", "file:3"),
    signature(24, kind(UNSIGNED, 1, "uint8"), kind(SLICE, 24, "net.IP", 1)),
    named("reflect.Value", "flag:1", "ptr:1"),
    signature(8, INT, TEXT, kind(STRUCT, 24, members=[("key", 2, 0), ("value", 1, 16)]),
              kind(MAP, 8, element=3)),
    operands("+channel", "+sent", "+received"), operands("+selecting", "+selected"),
    operands("+reading", "+read"),
]
WRAPPING = [
    signature(8, ERROR, kind(SLICE, 24, element=1),
              kind(STRUCT, 24, "errors.joinError", members=[("errs", 2, 0)]),
              kind(POINTER, 8, "*errors.joinError", 3)),
    PATH_ERROR.replace(b"fs.PathError", b"net.DNSError").replace(b"Path", b"Name"),
    signature(8, ERROR, kind(STRUCT, 48, "context.valueCtx", members=[
        ("Context", 1, 0), ("key", 1, 16), ("val", 1, 32)]), kind(POINTER, 8, "*", 2)),
]
HELD = words(1, 1) + block(0, words(FIRST_KEY), TYPE_ADDRESS)
SEEDS = [
    seed("arg1/error,arg2/any,retval2/[]iface", 'v == "open" || v.Op ~ "\\x6f" && !(v != nil)',
         signature(16, ERROR), PATH_ERROR,
         HELD + block(8, words(1, 4, 1, 1, 1, 1)) + block(32, b"open") + block(48, b"x")),
    seed("arg1/s,fparg1/80,arg2/e:open%stack+2", "v == 2", signature(16, ERROR), ERRNO,
         HELD + block(8, words(2))),
    seed("arg1/[][]string,arg3/bytes%rax+rbx+rcx", "v.loc.cacheEnd > 1.5ms", TIME, b"",
         words(5, 63 * 10 ** 9, 1) + block(16, words(0, 1 << 40, 1)) +
         block(44, words(1, 3, 3600)) + block(56, b"CET")),
    seed("arg1/func,arg2/p,arg3/chan,retval/map,arg4/S", "len(v) >= 2 && v[1] < 0x10",
         signature(24, kind(COMPLEX, 16), kind(SLICE, 24, element=1)), b"",
         words(1, 3, 3) + block(0, struct.pack("<4d", 1.5, -2, 1e300, 5e-324))),
    seed("arg2/t24:pair,arg1/duration,arg9/f32,id,arg3/*a/b.T.F%rax", "v.mode == A", EITHER, b"",
         words(0x6261_00000007, 1500)),
    *(seed("arg1/map,arg2/iface", "v.URL.Path == 1", each, each,
           words(1, 4, 4, *[0] * 18)[:struct.unpack_from("<I", each, 12)[0]] +
           block(0, b"\1\0\0\0" * 8)) for each in SUMMARISED),
    *(seed("", "", signature(16, ERROR), each, HELD + block(8, words(1, 1, 1, 1, 1, 1)))
      for each in WRAPPING),
    # Memory in which an interface holds a struct, whose descriptor leads back to itself.
    seed("arg1/any", "", b"") + words(*[64, 8, 25 << 56, 2, 2, 26, 0, 24 << 56, 16, 20 << 56] * 8),
]


def test_fuzz_values(tmp_path, size):
    fuzz("values", SEEDS, size(10000, 2000000), tmp_path)
