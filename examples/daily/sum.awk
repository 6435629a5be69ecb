# Adds up the numbers of each key. Lines arrive sorted by key.
BEGIN { FS = OFS = "\t" }
NR > 1 && $1 != key { print key, total; total = 0 }
{ key = $1 ""; total += $2 }
END { if (NR) print key, total }
