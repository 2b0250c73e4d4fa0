# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Runs in the guest for test_torture.py: every kind of stress at once, until /tmp/stop exists.
# Each finished round adds its name to /tmp/rounds.

events=/sys/module/tallytrace_events/parameters

repeat() {
	while [ ! -e /tmp/stop ]; do
		if "$1" >/dev/null 2>&1; then echo "$1" >>/tmp/rounds; fi
		sleep "$2"
	done
}

bursts() {
	flock -s /tmp/numbering sh -c "[ ! -e /tmp/quiet ] && echo 2000 >$events/burst"
}

hotplug() {
	cpu=$((${cpu:-0} % 3 + 1))
	echo 0 >/sys/devices/system/cpu/cpu$cpu/online
	echo 1 >/sys/devices/system/cpu/cpu$cpu/online
}

forks() {
	known forks=20 crowd=10
}

cgroups() {
	mkdir /tmp/cgroup/brief && known cgroup=/tmp/cgroup/brief forks=3
	rmdir /tmp/cgroup/brief
}

# A reader of sums with every key and few rows, which is stopped and then killed.
readers() {
	show-sums -b 127 -d -r 32 -I 100 -e cpu-clock -e page-faults \
		'touch /tmp/reading; while [ -e /tmp/reading ]; do sleep 1; done' &
	until [ -e /tmp/reading ] || ! kill -0 $!; do sleep 0.3; done
	known-spans +outer +inner 1 -outer && kill -STOP $! && sleep 1
	status=$?
	kill -KILL $!
	rm /tmp/reading
	return $status
}

modules() {
	modprobe tallytrace-plain && echo 50 >/sys/module/tallytrace_plain/parameters/emit &&
		rmmod tallytrace-plain
}

suspend() {
	echo freeze >/sys/power/state
}

# Every third round ends with the daemons killed.
sessions() {
	round=$((${round:-0} + 1))
	pidof lttng-sessiond || lttng-sessiond --daemonize
	if [ $((round % 2)) = 0 ]; then
		lttng create --snapshot --output /tmp/churn
		middle="snapshot record"
	else
		lttng create --output /tmp/churn
		middle=rotate
	fi
	lttng enable-channel -k churn --subbuf-size 16k --num-subbuf 4 --switch-timer 100000
	lttng add-context -k -t perf:cpu:cpu-clock -t perf:cpu:minor-faults -t callstack-kernel
	lttng enable-event -k -c churn 'test_numbered,plain_*,sched_switch,cpuhp_*' \
		--filter "\$ctx.perf_call_cs != 1"
	lttng start
	# shellcheck disable=SC2086 # one or two words
	lttng $middle
	status=$?
	if [ $((round % 3)) = 2 ]; then
		killall -KILL lttng-sessiond lttng-consumerd lttng-runas
		while pidof lttng-sessiond; do sleep 0.1; done
		echo kills >>/tmp/rounds
	else
		lttng destroy
	fi
	rm -rf /tmp/churn
	return $status
}

echo 0 >/sys/module/suspend/parameters/pm_test_delay
echo freezer >/sys/power/pm_test
repeat bursts 0.5 &
repeat hotplug 1 &
repeat forks 1 &
repeat cgroups 1 &
repeat readers 2 &
repeat modules 2 &
repeat sessions 0 &
(sleep 10 && repeat suspend 20) &
wait
echo none >/sys/power/pm_test
touch /tmp/stopped
