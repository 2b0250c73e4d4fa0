// SPDX-License-Identifier: MIT
#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <glib.h>

#include "live/privileges.h"
#include "util/message.h"

bool account_find(const char *user, struct account *account)
{
	const struct passwd *entry = getpwnam(user);
	guint64 uid;

	if (!entry && g_ascii_string_to_unsigned(user, 10, 0, UINT32_MAX - 1, &uid, NULL))
		entry = getpwuid((uid_t)uid);
	if (entry)
		*account = (struct account){ entry->pw_uid, entry->pw_gid };
	else
		complain("there is no user \"%s\"; --user names the one to run as", user);
	return entry;
}

/* A change of user does this too, but not if the new user is root or the old one was not. */
static bool clear_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capset, &header, none);
}

static bool change_user(const struct account *account)
{
	return !setgroups(0, NULL) && !setresgid(account->gid, account->gid, account->gid) &&
	       !setresuid(account->uid, account->uid, account->uid);
}

bool privileges_drop(const struct account *account)
{
	/* Not being dumpable keeps the user's other processes from taking our descriptors. */
	if (!chdir("/") && (geteuid() || change_user(account)) && clear_capabilities() &&
	    !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !prctl(PR_SET_DUMPABLE, 0, 0, 0, 0))
		return true;
	complain("cannot give up root: %s", strerror(errno));
	return false;
}
