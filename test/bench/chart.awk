# After tables.awk: the bars of the chart, as label, ratio and panel.
function bars(title, panel, pattern,    row) {
  for (row = 1; title in cell && row in cell[title]; ++row) {
    if (cell[title][row][1] ~ pattern) print cell[title][row][1] "\t" cell[title][row][4] "\t" panel
  }
}
END {
  split("One key at a time, -O2, 64-bit keys|Batches, 64-bit keys|One key at a time, -O2, URLs|Batches, URLs", titles, "|")
  for (panel = 1; panel <= 4; ++panel) {
    bars(titles[panel], panel, "^(blocked|standard)")
    if (titles[panel] in cell) print "\n"
  }
}
