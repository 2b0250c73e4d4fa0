/* SPDX-License-Identifier: MIT */
/* The commands that read traces. argv[0] is the command's name; each returns the exit status. */
#ifndef TALLYTRACE_CMD_REPORT_H
#define TALLYTRACE_CMD_REPORT_H

int cmd_report(int argc, char **argv);
int cmd_explain(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_export(int argc, char **argv);

#endif
