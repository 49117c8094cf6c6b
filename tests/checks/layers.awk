# Checks the includes of lib/ and src/ against the layers of docs/architecture.md.

function refuse(why) {
    printf "%s:%d: %s: %s\n", FILENAME, FNR, $0, why
    failed = 1
}

BEGIN {
    count = split("base kernel regularize optimize objective solve noise model train store", names)
    for (i = 1; i <= count; i++)
        layer[names[i]] = i
    for (i = 1; i < ARGC; i++)
        exists[ARGV[i]] = 1
}

FNR == 1 {
    depth = split(FILENAME, own, "/")
    if (own[1] == "lib" && depth > 2 && !(own[2] in layer))
        refuse("lib/" own[2] " is not a layer")
}

/^[ \t]*#[ \t]*include/ {
    split($0, quoted, /["<>]/)
    header = quoted[2]
    split(header, path, "/")
    if (header ~ /\.\.\//)
        refuse("name a header from lib/ or src/ down, without ..")
    else if (header ~ /(^|\/)blis\.h$/ && $0 ~ /</ && FILENAME != "lib/kernel/blis.c")
        refuse("only lib/kernel/blis.c includes BLIS")
    else if (own[1] == "src" && ("lib/" header) in exists && !(("src/" header) in exists))
        refuse("the command uses only the public headers")
    else if (own[1] == "lib" && depth > 2 && path[1] in layer && layer[path[1]] > layer[own[2]])
        refuse(path[1] " comes after " own[2])
}

END { exit failed }
