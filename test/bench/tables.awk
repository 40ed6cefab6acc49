# Reads the benchmark's output: cell[title][row][column], where row 0 is the heading.
BEGIN { FS = " *[|] *" }
/^### / { title = substr($0, 5); row = 0 }
/^\| / {
  for (column = 2; column < NF; ++column) cell[title][row][column - 1] = $column
  ++row
}
