// SPDX-License-Identifier: MIT
// Unpacks what render/html-timeline.c wrote into lanes, rows and slices, and puts them into words.

function unpackSlices(data, labels, row, packed) {
	let time = 0;

	return packed.map(([gap, length, kindNumber, label, ...rest], index) => {
		const kind = data.kinds[kindNumber];
		const slice = { row, index, kind, label: labels[label], begin: time + gap };

		time = slice.end = slice.begin + length;
		if (kind === "merged")
			[slice.parts, slice.busy] = rest;
		else if (row.of === "states" || row.of === "threads")
			[slice.cpu] = rest;
		else
			[slice.instance, slice.partial, slice.cost] = rest;
		return slice;
	});
}

// A critical path is drawn as a lane with one row.
function unpackPath(data, labels, packed) {
	const lane = { label: { name: "Critical path" }, cpu: -1 };
	const row = { lane, of: "path" };

	row.slices = packed.slices.map(([begin, end, kind, thread, activity, counts], index) => (
		{ row, index, begin, end, kind: data.kinds[kind], label: labels[thread], activity, counts }));
	lane.rows = [row];
	return { ...packed, name: labels[packed.name].name, thread: labels[packed.thread], lane, row };
}

function unpackTimeline(data) {
	const lanes = data.lanes.map(({ cpu }) => ({ cpu }));
	const labels = data.labels.map(label => label && {
		name: label[0],
		tid: label[1],
		lane: lanes[label[2]],
		// The hues from red to green are left to the states.
		colour: `hsl(${Math.floor(185 + 150 * nameHash(label[0]))} 60% ${72 + label[0].length % 3 * 5}%)`,
	});

	data.lanes.forEach((packed, number) => {
		const lane = lanes[number];

		lane.label = labels[packed.label];
		lane.rows = packed.rows.map(({ of, slices }) => {
			const row = { lane, of };

			row.slices = unpackSlices(data, labels, row, slices);
			return row;
		});
	});
	return {
		begin: data.begin,
		end: Math.max(data.end, data.begin + 1),
		counter: data.counter,
		labels: labels.filter(Boolean),
		cpus: lanes.filter(lane => lane.cpu >= 0),
		threads: lanes.filter(lane => lane.cpu < 0 && lane.rows.length),
		paths: data.paths.map(path => unpackPath(data, labels, path)),
	};
}

// Returns the place of the first slice that ends after `time`, or the number of slices.
function sliceAfter(slices, time) {
	let low = 0, high = slices.length;

	while (low < high) {
		const middle = low + high >> 1;

		if (slices[middle].end > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

function distanceTo(slice, time) {
	return Math.max(slice.begin - time, time - slice.end, 0);
}

function nearestSlice(row, time) {
	const at = sliceAfter(row.slices, time);
	const before = row.slices[at - 1], after = row.slices[at];

	return !after || (before && distanceTo(before, time) < distanceTo(after, time)) ? before : after;
}

function labelText(label) {
	return label.tid ? `${label.name} (${label.tid})` : label.name;
}

// Among a thread's states, a slice's label is what woke the thread at its end.
function wakerOf(slice) {
	return slice.row.of === "states" ? slice.label : null;
}

// Returns the few words that are drawn on a slice.
function sliceCaption(slice) {
	if (slice.row.of === "path")
		return `${slice.label.name}: ${slice.activity}`;
	if (slice.kind === "merged")
		return `${slice.label ? slice.label.name : "merged"} \u00d7 ${countText(slice.parts)}`;
	if (slice.row.of !== "states")
		return slice.label.name;
	return slice.kind === "blocked" && slice.label ? `waiting for ${slice.label.name}` : slice.kind;
}

function whatHappened(slice) {
	const { kind, label, row } = slice;

	if (row.of === "path")
		return `${labelText(label)} ${slice.activity}`;
	if (kind === "merged")
		return `${countText(slice.parts)} merged slices of ${label ? labelText(label) : row.of}`;
	if (row.of === "threads")
		return `${labelText(label)} running`;
	if (row.of !== "states")
		return `${kind} ${label.name}${slice.partial ? " (partial)" : ""}`;
	if (label || slice.cpu < 0)
		return kind;
	return `${kind} on CPU ${slice.cpu}`;
}

function sliceText(slice, counter) {
	const more = [];

	if (wakerOf(slice))
		more.push(`woken by ${labelText(slice.label)} on CPU ${slice.cpu}`);
	if (slice.kind === "merged")
		more.push(`${slice.row.of === "states" ? "running" : "they cover"} ${timeText(slice.busy)}`);
	if (slice.cost !== undefined)
		more.push(`${countText(slice.cost)} ${counter}`);
	if (slice.counts)
		more.push(slice.counts);
	if (slice.instance)
		more.push(`tallytrace explain TRACE ${slice.instance}`);
	return `${labelText(slice.row.lane.label)}: ${whatHappened(slice)}, ` +
		`for ${timeText(slice.end - slice.begin)} from ${(slice.begin / 1e9).toFixed(6)} s\n` +
		more.join("; ");
}
