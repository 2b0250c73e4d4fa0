/* SPDX-License-Identifier: MIT */
/* The commands that use this machine's tracer. They are called as those of report/report.h are. */
#ifndef TALLYTRACE_CMD_COMMANDS_H
#define TALLYTRACE_CMD_COMMANDS_H

int cmd_record(int argc, char **argv);
int cmd_list(int argc, char **argv);
int cmd_doctor(int argc, char **argv);

#endif
