# After tables.awk: prints `page` with the benchmark's figures between its marks. A table that was
# not measured stays as it is. Each mark is a line, and its table ends at <!-- end -->:
#
#   <!-- ratios: TITLE -->    a row for each filter, and a column for each kind of work
#   <!-- copy: TITLE -->      as the benchmark printed it, less the targets
#   <!-- ranges: TITLE => WORK => RIVAL; ... -->   a row for each table, with its least and greatest
#                             ratio. WORK and RIVAL are the row's labels. A row that was not measured stays.
#                             With `=> START` after RIVAL, only the table's rows that begin so count.
#   <!-- machines: TITLE -->  a row for each machine, with the groups that were last timed on it

function times(ratio) { return sprintf(ratio < 0.995 ? "%.2f×" : ratio < 9.95 ? "%.1f×" : "%.0f×", ratio) }

function duration(ns) {
  return ns >= 1000 ? sprintf("%.1f µs", ns / 1000) : sprintf(ns < 9.95 ? "%.1f ns" : "%.0f ns", ns)
}

function rule(columns,    line) {
  while (columns-- > 0) line = line "|---"
  print line "|"
}

function ratios(title,    row, parts, names, name_count, works, work_count, seen, value, line, i, j) {
  for (row = 1; row in cell[title]; ++row) {
    match(cell[title][row][1], /^(.*), ([^,]*)$/, parts)
    if (!(("name", parts[1]) in seen)) names[++name_count] = parts[1]
    if (!(("work", parts[2]) in seen)) works[++work_count] = parts[2]
    seen["name", parts[1]] = seen["work", parts[2]] = 1
    value[parts[1], parts[2]] = times(cell[title][row][4] + 0) " (" duration(cell[title][row][2] + 0) ")"
  }
  line = "| |"
  for (j = 1; j <= work_count; ++j) line = line " " toupper(substr(works[j], 1, 1)) substr(works[j], 2) " |"
  print line
  rule(work_count + 1)
  for (i = 1; i <= name_count; ++i) {
    line = "| " names[i] " |"
    for (j = 1; j <= work_count; ++j) line = line " " ((names[i], works[j]) in value ? value[names[i], works[j]] " " : "") "|"
    print line
  }
}

function copy(title,    columns, row, column, line) {
  columns = length(cell[title][0])
  if (cell[title][0][columns] == "Target") --columns
  for (row = 0; row in cell[title]; ++row) {
    line = "|"
    for (column = 1; column <= columns; ++column) line = line " " cell[title][row][column] " |"
    print line
    if (row == 0) rule(columns)
  }
}

function ranges(titles, works, rivals, starts, count, old,    i, row, ratio, least, most) {
  print "| Work | Against | Times as fast |"
  rule(3)
  for (i = 1; i <= count; ++i) {
    if (!(titles[i] in cell)) {
      for (row = 1; row in old; ++row) if (index(old[row], "| " works[i] " |") == 1) print old[row]
      continue
    }
    least = 1e9; most = 0
    for (row = 1; row in cell[titles[i]]; ++row) {
      if (substr(cell[titles[i]][row][1], 1, length(starts[i])) != starts[i]) continue
      ratio = cell[titles[i]][row][4] + 0
      if (ratio < least) least = ratio
      if (ratio > most) most = ratio
    }
    print "| " works[i] " | " rivals[i] " | " times(least) \
      (times(least) == times(most) ? "" : " to " times(most)) " |"
  }
}

# Moves the groups of this run from the rows of other machines to the row of this one.
function machines(title, old,    groups, measured, machine, row, parts, names, kept, i) {
  groups = cell[title][1][1]
  measured = " " groups " "
  for (i = 2; i in cell[title][1]; ++i) machine = machine " " cell[title][1][i] " |"
  for (row = 1; row in old; ++row) {
    if (row <= 2) { print old[row]; continue }
    match(old[row], /^\| ([^|]*) \|(.*)$/, parts)
    split(parts[1], names, " ")
    kept = ""
    for (i = 1; i in names; ++i) if (!index(measured, " " names[i] " ")) kept = kept names[i] " "
    if (parts[2] == machine) groups = kept groups
    else if (kept != "") print "| " kept "|" parts[2]
  }
  print "| " groups " |" machine
}

# `old` has the lines of the table that stood between the marks.
function table(kind, text, old,    count, wanted, labelled, works, rivals, starts, i) {
  count = split(text, wanted, "; ")
  for (i = 1; i <= count; ++i) {
    split(wanted[i], labelled, " => ")
    wanted[i] = labelled[1]
    works[i] = labelled[2]
    rivals[i] = labelled[3]
    starts[i] = labelled[4]
  }
  if (kind == "ranges") ranges(wanted, works, rivals, starts, count, old)
  else if (!(wanted[1] in cell)) for (i = 1; i in old; ++i) print old[i]
  else if (kind == "ratios") ratios(wanted[1])
  else if (kind == "copy") copy(wanted[1])
  else machines(wanted[1], old)
}

END {
  while ((getline line < page) > 0) {
    print line
    if (!match(line, /^<!-- (ratios|copy|ranges|machines): (.*) -->$/, mark)) continue
    split("", before)
    while ((getline line < page) > 0 && line != "<!-- end -->") {
      if (line != "") before[length(before) + 1] = line
    }
    print ""
    table(mark[1], mark[2], before)
    print "\n" line
  }
}
