# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Lists the members of each `enum mink_NAME_layout`, except its size, as FIELD(NAME, MEMBER).

/^enum mink_.*_layout / { layout = substr($2, 6, length($2) - 12) }
/^}/ { layout = "" }
layout && $1 ~ /^MINK_/ && $2 == "=" && $1 !~ /_BYTES$/ { print "FIELD(" layout ", " substr($1, 6) ")" }
