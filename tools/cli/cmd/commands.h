/* SPDX-License-Identifier: MIT */
/* The subcommands. Each has its own name in argv[0], and returns the exit status. */
#ifndef TALLYTRACE_CMD_COMMANDS_H
#define TALLYTRACE_CMD_COMMANDS_H

int cmd_record(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_explain(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_export(int argc, char **argv);
int cmd_stat(int argc, char **argv);
/* Runs the program tallytrace-NAME, and returns only if that fails. */
int cmd_companion(int argc, char **argv);
int cmd_list(int argc, char **argv);
int cmd_doctor(int argc, char **argv);

#endif
