package main

// Go initialises every linked library before main, and that alone costs more than a report may. So a plain
// `mam report`, or a hook's call, is handed to mam-report, if that lies beside this program, before Go's runtime
// starts: only a C constructor runs so early. Any other call goes on in mam, as does any where there is no mam-report.

/*
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// No other C library on Linux passes a constructor the arguments.
#ifdef __GLIBC__

// is_plain_report matches: mam report MAILBOX EVENT [--detail TEXT] [--file FILE]
static int is_plain_report(int argc, char **argv) {
	if (argc < 4 || argc % 2 != 0 || strcmp(argv[1], "report") != 0 || argv[2][0] == '-' || argv[3][0] == '-')
		return 0;
	for (int i = 4; i < argc; i += 2) {
		if (strcmp(argv[i], "--detail") != 0 && strcmp(argv[i], "--file") != 0)
			return 0;
	}
	return 1;
}

__attribute__((constructor)) static void hand_over(int argc, char **argv) {
	static const char name[] = "/mam-report";
	char path[PATH_MAX + sizeof name] = {0};
	struct stat mam, reporter;

	if (!is_plain_report(argc, argv) && (argc < 2 || strcmp(argv[1], "__hook") != 0))
		return;
	if (readlink("/proc/self/exe", path, PATH_MAX) <= 0 || path[0] != '/' || stat(path, &mam) != 0)
		return;
	strcpy(strrchr(path, '/'), name);
	// In a folder that others can write, a file of that name may be anyone's.
	if (lstat(path, &reporter) == 0 && S_ISREG(reporter.st_mode) && reporter.st_uid == mam.st_uid)
		execv(path, argv);
}

#endif
*/
import "C"
