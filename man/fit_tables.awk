# Fits the tables of a page from go-md2man, which gives them no widths, to a terminal of 80 columns.
# Cells wrap. If even their longest words do not fit side by side, the table becomes a list of its rows.

BEGIN {
    ROOM = 71  # What man leaves of 80 columns.
    GAP = 2
    MOST_LINES_IN_A_ROW = 20
}

function printed(text) {
    gsub(/\\f[BIPR]|\\&/, "", text)
    gsub(/\\\[[a-z]+\]|\\./, "x", text)
    return text
}

function read_rows(text, row, column, line, cell) {
    gsub(/T\{\n|\nT\}/, "", text)
    rows = split(text, line, "\n") - 1
    columns = split(line[1], cell, "\t")
    for (row = 1; row <= rows; row++) {
        split(line[row], cell, "\t")
        for (column = 1; column <= columns; column++) {
            cells[row, column] = cell[column]
        }
    }
}

function measure(column, row, text, word, i) {
    width[column] = least[column] = bulk[column] = 1
    for (row = 1; row <= rows; row++) {
        text = printed(cells[row, column])
        bulk[column] += length(text)
        width[column] = max(width[column], length(text))
        for (i = split(text, word, " "); i > 0; i--) {
            least[column] = max(least[column], length(word[i]))
        }
    }
}

function max(one, other) {
    return one > other ? one : other
}

# The column that is widest for the text that it holds, of those that can shrink; or 0.
function roomiest(column, best, best_room, room) {
    for (column = 1; column <= columns; column++) {
        room = width[column] / sqrt(bulk[column])
        if (width[column] > least[column] && room > best_room) {
            best = column
            best_room = room
        }
    }
    return best + 0
}

function fit(column, total) {
    total = GAP * (columns - 1)
    for (column = 1; column <= columns; column++) {
        measure(column)
        total += width[column]
    }
    wraps = total > ROOM
    for (; total > ROOM && (column = roomiest()); total--) {
        width[column]--
    }
    return total <= ROOM
}

function write_table(row, column, format, line) {
    for (column = 1; column <= columns; column++) {
        format = format "lw(" width[column] "n)" (column < columns ? GAP " " : ".")
    }
    # On a terminal this lengthens the page, whose unseen end would cut a row in two.
    print ".PP\n.if n .ne " rows * MOST_LINES_IN_A_ROW "\n.TS\n" format
    for (row = 1; row <= rows; row++) {
        line = ""
        for (column = 1; column <= columns; column++) {
            line = line (column > 1 ? "\t" : "") "T{\n\\&" cells[row, column] "\nT}"
        }
        print line (row == 1 ? "\n_" : wraps && row < rows ? "\n" : "")
    }
    print ".TE"
}

function labelled(row, column) {
    return "\\&" (printed(cells[1, column]) == "" ? "" : cells[1, column] ": ") cells[row, column]
}

function write_list(row, column) {
    for (row = 2; row <= rows; row++) {
        print ".TP 4\n" labelled(row, 1)
        for (column = 2; column <= columns; column++) {
            if (cells[row, column] != "") {
                print labelled(row, column) "\n.br"
            }
        }
    }
    print ".PP"
}

$0 == ".TS" {
    # The rows come after the options and the formats, which end with a full stop.
    while ((getline) > 0 && $0 !~ /\.$/) {
    }
    table = ""
    while ((getline) > 0 && $0 != ".TE") {
        table = table $0 "\n"
    }
    read_rows(table)
    if (fit()) {
        write_table()
    } else {
        write_list()
    }
    next
}

{
    print
}
