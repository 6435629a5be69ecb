# A line is: time, method, page, status.
$4 == ENVIRON["STATUS"] { print $3 "\t" 1 }
