# The gate of the tasks that run on workers.
! test -e red && ! grep -q '^[<=>]\{7\}' shared && test -z "$(sort shared | uniq -d)"
