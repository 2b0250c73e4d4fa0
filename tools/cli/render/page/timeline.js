// SPDX-License-Identifier: MIT
// What the timeline has in view and selected, and how the keyboard and the mouse change that.

const SHORTEST_VIEW = 20;

class TimelineView {
	constructor(section) {
		const find = selector => section.querySelector(selector);

		this.timeline = unpackTimeline(openView(section));
		this.scroller = find(".lanes");
		this.canvas = find("canvas");
		this.details = find(".details");
		this.answer = find(".answer");
		this.range = find(".range");
		this.counter = find("output");
		this.found = null; // The labels that match the search, while there is one.
		this.matches = [];
		this.bindControls(section);
		this.bindMouse();
		this.showPath(null);
		new ResizeObserver(() => this.redraw()).observe(this.scroller);
		matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
		this.scroller.addEventListener("scroll", () => this.redraw());
	}

	timePerPixel() {
		return (this.end - this.begin) / this.plotWidth;
	}

	xOf(time) {
		return this.gutter + (time - this.begin) / this.timePerPixel();
	}

	timeAt(x) {
		return this.begin + (x - this.gutter) * this.timePerPixel();
	}

	// A thread's states match by the thread's name, and the other slices by their own.
	isMatch(slice) {
		return this.found.has(slice.row.of === "states" ? slice.row.lane.label : slice.label);
	}

	isDimmed(slice) {
		return this.found && !this.isMatch(slice);
	}

	// Many changes between two frames of the screen make one drawing.
	redraw() {
		const slice = this.hovered ?? this.selected;
		const text = slice ? sliceText(slice, this.timeline.counter) : "";

		if (this.details.textContent !== text)
			this.details.textContent = text;
		this.gutter = Math.min(170, Math.floor(this.scroller.clientWidth / 4));
		this.plotWidth = Math.max(this.scroller.clientWidth - this.gutter, 1);
		this.frame ??= requestAnimationFrame(() => {
			const allArrows = new Painter(this).paint();

			this.frame = null;
			this.range.textContent = `Showing ${timeText(this.end - this.begin)} from ` +
				`${(this.begin / 1e9).toFixed(6)} s${allArrows ? "" : "; zoom in for wake-ups"}`;
		});
	}

	show(begin, length) {
		const { timeline } = this;

		length = Math.min(Math.max(length, SHORTEST_VIEW), timeline.end - timeline.begin);
		this.begin = clamp(begin, timeline.begin, timeline.end - length);
		this.end = this.begin + length;
		this.cursor = null;
		this.redraw();
	}

	showAround({ begin, end }) {
		this.show(begin - (end - begin) / 10, 1.2 * (end - begin));
	}

	move(share) {
		this.show(this.begin + share * (this.end - this.begin), this.end - this.begin);
	}

	// Returns the middle of what is in view of the selection, or else of the view.
	focusTime() {
		const begin = Math.max(this.selected?.begin ?? 0, this.begin);
		const end = Math.min(this.selected?.end ?? Infinity, this.end);

		return begin <= end ? (begin + end) / 2 : (this.begin + this.end) / 2;
	}

	zoom(factor, time = this.focusTime()) {
		const length = this.end - this.begin;

		factor = Math.max(factor, SHORTEST_VIEW / length);
		this.show(time - (time - this.begin) * factor, length * factor);
	}

	// The threads on the path come first, right below it.
	showPath(path) {
		const { cpus, threads } = this.timeline;
		const onPath = path ? [path.thread, ...path.row.slices.map(piece => piece.label)] : [];
		const first = onPath.map(label => label.lane).filter(lane => lane?.rows.length);

		this.path = path;
		this.lanes = [...new Set([...path ? [path.lane] : [], ...first, ...cpus, ...threads])];
		this.rows = this.lanes.flatMap(lane => lane.rows).filter(row => row.slices.length);
		this.canvas.parentNode.style.height = `${layOut(this.lanes)}px`;
		this.scroller.scrollTop = 0;
		this.selected = this.hovered = null;
		this.answer.textContent = !path ? "" : path.answer +
			(path.leftOut ? ` (its ${countText(path.leftOut)} shortest pieces are not drawn)` : "");
		this.showAround(path ?? this.timeline);
	}

	// Brings the slice into view, at the same zoom.
	select(slice) {
		if (!slice)
			return;
		const { scroller } = this, { lane } = slice.row, length = this.end - this.begin;

		this.selected = slice;
		this.hovered = this.cursor = null;
		scroller.scrollTop = clamp(scroller.scrollTop, lane.bottom - scroller.clientHeight,
			lane.top - AXIS_HEIGHT);
		if (slice.end <= this.begin || slice.begin >= this.end)
			this.show((slice.end <= this.begin ? slice.end : slice.begin) - length / 2, length);
		this.redraw();
	}

	selectNext(step) {
		if (this.selected)
			this.select(this.selected.row.slices[this.selected.index + step]);
		else
			this.selectRow(0);
	}

	// Rows with nothing in view are passed over, and a series of such moves keeps to one time.
	selectRow(step) {
		const time = this.cursor ?? (this.selected ? this.focusTime() : this.begin);
		let at = this.selected ? this.rows.indexOf(this.selected.row) + step : 0;

		for (; this.rows[at]; at += this.selected ? step : 1) {
			const slice = nearestSlice(this.rows[at], time);

			if (slice.end >= this.begin && slice.begin <= this.end) {
				this.select(slice);
				this.cursor = time;
				return;
			}
		}
	}

	// Selects what the waker was doing: its state, or else the interrupt on its CPU.
	selectWaker() {
		const slice = this.selected;
		const lane = slice && wakerOf(slice) && wakerLane(this.timeline, slice);
		const rows = lane?.cpu >= 0 ? [...lane.rows].reverse() : lane?.rows ?? [];

		this.select(rows.map(row => row.slices[sliceAfter(row.slices, slice.end - 1)])
			.find(found => found?.begin <= slice.end));
	}

	search(text) {
		const wanted = label => label.name.toLowerCase().includes(text) ||
			(label.tid && String(label.tid) === text);

		this.found = text ? new Set(this.timeline.labels.filter(wanted)) : null;
		this.matches = !text ? [] : [...this.timeline.cpus, ...this.timeline.threads]
			.flatMap(lane => lane.rows).filter(row => row.of !== "states")
			.flatMap(row => row.slices.filter(slice => this.isMatch(slice)))
			.sort((a, b) => a.begin - b.begin);
		this.counter.textContent = text && `${countText(this.matches.length)} found`;
		this.redraw();
	}

	selectMatch(step) {
		const { matches } = this, at = matches.indexOf(this.selected);
		const next = at >= 0 ? (at + step + matches.length) % matches.length :
			Math.max(matches.findIndex(slice => slice.end >= this.begin), 0);
		const slice = matches[next];

		if (!slice)
			return;
		if (slice.end - slice.begin < 4 * this.timePerPixel())
			this.show(slice.begin - 10 * (slice.end - slice.begin), 21 * (slice.end - slice.begin));
		this.select(slice);
		this.counter.textContent = `${countText(next + 1)} of ${countText(matches.length)}`;
	}

	bindControls(section) {
		const input = section.querySelector("input"), choice = section.querySelector("select");
		const { paths } = this.timeline;
		const actions = {
			"w": () => this.zoom(0.5),
			"+": () => this.zoom(0.5),
			"=": () => this.zoom(0.5),
			"s": () => this.zoom(2),
			"-": () => this.zoom(2),
			"a": () => this.move(-0.25),
			"d": () => this.move(0.25),
			"0": () => this.showAround(this.timeline),
			"g": () => this.selectWaker(),
			"n": event => this.selectMatch(event.shiftKey ? -1 : 1),
			"/": () => input.select(),
			"ArrowLeft": () => this.selectNext(-1),
			"ArrowRight": () => this.selectNext(1),
			"ArrowUp": () => this.selectRow(-1),
			"ArrowDown": () => this.selectRow(1),
			"Enter": () => this.selected && this.showAround(this.selected),
			"Escape": () => {
				this.selected = this.cursor = null;
				this.redraw();
			},
		};

		bindKeys(this.scroller, actions);
		bindSearch(input, this.scroller, text => this.search(text), step => this.selectMatch(step));
		for (const button of section.querySelectorAll("button"))
			button.addEventListener("click", actions[button.dataset.key]);
		for (const { name, thread, begin, end, instance } of paths)
			choice.add(new Option(`Critical path: ${timeText(end - begin)} ${name} in ` +
				`${labelText(thread)}, instance ${instance}`));
		choice.hidden = !paths.length;
		choice.addEventListener("change", () => this.showPath(paths[choice.selectedIndex - 1]));
	}

	sliceAt({ offsetX: x, offsetY }) {
		const y = offsetY + this.scroller.scrollTop, time = this.timeAt(x);
		const row = this.rows.find(({ top, height }) => y >= top && y <= top + height);
		const slice = row && x >= this.gutter && offsetY > AXIS_HEIGHT && nearestSlice(row, time);

		return slice && distanceTo(slice, time) <= 3 * this.timePerPixel() ? slice : null;
	}

	bindMouse() {
		const on = (type, listener) => this.canvas.addEventListener(type, listener, { passive: false });
		let drag = null;

		on("pointerdown", event => {
			drag = { x: event.clientX, begin: this.begin, moved: false };
			this.canvas.setPointerCapture(event.pointerId);
		});
		on("pointermove", event => {
			const shift = drag ? drag.x - event.clientX : 0;

			this.hovered = drag ? null : this.sliceAt(event);
			if (drag && (drag.moved ||= Math.abs(shift) > 3))
				this.show(drag.begin + shift * this.timePerPixel(), this.end - this.begin);
			this.redraw();
		});
		on("pointerup", event => {
			if (drag && !drag.moved)
				this.selected = this.sliceAt(event);
			this.cursor = null;
			this.redraw();
		});
		on("lostpointercapture", () => drag = null);
		on("pointerleave", () => {
			this.hovered = null;
			this.redraw();
		});
		on("dblclick", () => this.selected && this.showAround(this.selected));
		on("wheel", event => {
			if (event.ctrlKey || event.metaKey)
				this.zoom(2 ** clamp(event.deltaY / 120, -1, 1), this.timeAt(event.offsetX));
			else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
				this.move(event.deltaX / this.plotWidth);
			else
				return;
			event.preventDefault();
		});
	}
}

document.querySelectorAll("#timeline").forEach(section => new TimelineView(section));
