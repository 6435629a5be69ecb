# A line is: product, quantity, price. Lines arrive sorted by product.
function report() { print product, total " " ENVIRON["CURRENCY"] }
BEGIN { FS = OFS = "\t" }
NR > 1 && $1 != product { report(); total = 0 }
{ product = $1 ""; total += $2 * $3 }
END { if (NR) report() }
