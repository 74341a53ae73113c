# Keeps flags and commands in a page from go-md2man as they are typed, so that they can be sought and pasted.

# No word is hyphenated, and no line stretched.
/^\.TH /{
    i\
.nr HY 0\
.ds AD l
    a\
.nh\
.ad l
}

# groff may set each of these as a character that only looks like it, and may end a line at a hyphen.
/^[.']/b
s/\\\{0,1\}-/\\-/g
s/'/\\(aq/g
s/`/\\(ga/g
s/\^/\\(ha/g
s/~/\\(ti/g
