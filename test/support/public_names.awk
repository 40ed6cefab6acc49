# Prints the qualified names that headers declare at namespace scope outside `detail` and `kernel`.
# It relies on clang-format, which starts only such declarations in the first column.
FNR == 1 { depth = 0 }
/^namespace [a-z_0-9:]+ \{/ { scope[++depth] = $2 }
/^\}  \/\/ namespace/ { --depth }
/^[A-Za-z[]/ && !/^(template|static_assert|requires|namespace|using namespace)/ {
  path = ""
  for (level = 1; level <= depth; ++level) path = path "::" scope[level]
  if (path !~ /^::bloomery/ || path ~ /::(detail|kernel)/) next
  line = $0
  gsub(/\[\[[^]]*\]\] ?/, "", line)
  if (sub(/^(class|struct|concept|using|enum class) /, "", line)) {
    if (line ~ /^[a-z_0-9]+(<|::)/) next  # A specialisation.
    sub(/[^a-z_0-9].*/, "", line)
  } else {
    if (!sub(/(\(| =).*/, "", line) || line ~ />$/) next
    sub(/.*[ &*]/, "", line)
  }
  if (line ~ /^[a-z_0-9]+$/) print substr(path, 3) "::" line
}
