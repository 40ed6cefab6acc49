# From the benchmark's tables, the rows that the chart shows: label, ratio, group.
BEGIN { FS = " *[|] *"; OFS = "\t" }
/^###/ {
  table = ""
  if ($0 ~ /^### (Blocked|Standard), batch, (64-bit keys|URLs)$/) {
    table = tolower(gensub(/^### ([A-Za-z]+).*/, "\\1", 1)) ($0 ~ /URLs/ ? ", URLs, " : ", ")
  }
  if ($0 ~ /^### Single keys.*64-bit/) table = "single, "
  if (table != "") ++group
}
table != "" && $2 ~ /, 1%, / { print table gensub(/ 1%,/, "", 1, $2), $5, group }
