// SPDX-License-Identifier: MIT
// Draws the part of the timeline that is in view onto its canvas.

const AXIS_HEIGHT = 22;
const LANE_PADDING = 4;
const ROW_HEIGHTS = { path: 22, threads: 18, softirqs: 6, irqs: 6, states: 16, spans: 15,
	functions: 15, calls: 15 };
// With more wake-ups than this in view, only those of the selection are drawn.
const ARROWS_MAX = 120;
const INK = "#111";

// Gives each lane and row its place, and returns the height of them all.
function layOut(lanes) {
	let y = AXIS_HEIGHT;

	for (const lane of lanes) {
		lane.top = y;
		y += LANE_PADDING;
		for (const row of lane.rows) {
			row.top = y;
			row.height = ROW_HEIGHTS[row.of];
			y += row.height + 1;
		}
		y = lane.bottom = Math.max(y, lane.top + 20) + LANE_PADDING - 1;
	}
	return y;
}

function laneMiddle(lane) {
	return lane.top + LANE_PADDING + 8;
}

// Returns the lane from which a wake-up came: the waker's, or else that of the CPU.
function wakerLane(timeline, slice) {
	return slice.label.lane?.rows.length ? slice.label.lane :
		timeline.cpus.find(lane => lane.cpu === slice.cpu);
}

function stripes(context, colour) {
	const tile = document.createElement("canvas"), pen = tile.getContext("2d");

	tile.width = tile.height = 6;
	pen.fillStyle = colour;
	for (let i = 0; i < 6; i++)
		pen.fillRect(i, 5 - i, 1, 1);
	return context.createPattern(tile, "repeat");
}

// One drawing of a TimelineView.
class Painter {
	constructor(view) {
		const style = getComputedStyle(view.canvas), scale = devicePixelRatio;
		const names = ["text", "dim", "line", "back", "panel", "path", "running", "runnable",
			"preempted", "blocked", "unknown"];

		this.view = view;
		this.colours = Object.fromEntries(
			names.map(name => [name, style.getPropertyValue(`--${name}`).trim()]));
		this.top = view.scroller.scrollTop;
		this.height = view.scroller.clientHeight;
		this.width = view.scroller.clientWidth;
		view.canvas.style.height = `${this.height}px`;
		view.canvas.width = this.width * scale;
		view.canvas.height = this.height * scale;
		this.pen = view.canvas.getContext("2d");
		this.pen.scale(scale, scale);
		this.pen.font = `12px ${style.fontFamily}`;
		this.pen.textBaseline = "middle";
		this.stripes = stripes(this.pen, this.colours.back);
		this.wakeUps = [];
	}

	fill(colour, x, y, width, height, alpha = 1) {
		this.pen.fillStyle = colour;
		this.pen.globalAlpha = alpha;
		this.pen.fillRect(x, y, width, height);
		this.pen.globalAlpha = 1;
	}

	text(text, colour, x, y, room) {
		const width = this.pen.measureText(text).width;

		if (width > room)
			text = `${text.slice(0, Math.max(Math.floor(text.length * room / width) - 2, 1))}\u2026`;
		this.pen.fillStyle = colour;
		this.pen.fillText(text, x, y, room);
	}

	clipped(x, y, width, height, draw) {
		this.pen.save();
		this.pen.beginPath();
		this.pen.rect(x, y, width, height);
		this.pen.clip();
		draw();
		this.pen.restore();
	}

	// Far outside the view, a canvas would round a coordinate too coarsely.
	x(time) {
		return clamp(this.view.xOf(time), this.view.gutter - 4, this.width + 4);
	}

	colourOf(slice) {
		if (slice.row.of === "states" || slice.row.of === "path")
			return this.colours[slice.kind] ?? this.colours.running;
		return slice.label ? slice.label.colour : this.colours.blocked;
	}

	wideSlice(slice, x, width) {
		const { top, height, of } = slice.row, fade = this.view.isDimmed(slice) ? 0.18 : 1;
		const quiet = of === "states" && (slice.kind === "blocked" || slice.kind === "unknown");
		const merged = slice.kind === "merged";
		const drawn = width > 4 ? width - 0.5 : width;

		if (merged) {
			// The colour stands as high as the slice was busy.
			const busy = Math.max(height * slice.busy / (slice.end - slice.begin), slice.busy ? 1 : 0);

			this.fill(this.colours.blocked, x, top, drawn, height, fade * 0.3);
			this.fill(this.colourOf(slice), x, top + height - busy, drawn, busy, fade);
			if (width > 4)
				this.fill(this.stripes, x, top, width, height);
		} else if (quiet && slice.kind === "unknown") {
			this.fill(this.colours.unknown, x, top + height - 2, width, 2, fade);
		} else {
			this.fill(this.colourOf(slice), x, top, drawn, height, quiet ? fade * 0.4 : fade);
		}
		if (width < 44 || height < 12)
			return;
		this.pen.globalAlpha = Math.max(fade, 0.4);
		this.text(sliceCaption(slice), quiet || merged || fade < 1 ? this.colours.dim : INK,
			Math.max(x, this.view.gutter) + 3, top + height / 2 + 0.5, width - 8);
		this.pen.globalAlpha = 1;
	}

	// Slices narrower than a pixel share it. It shows a match, or else the one that was busy longest,
	// and the darker the more of it they cover.
	narrowSlices(row, column) {
		const share = Math.min(column.busy / this.view.timePerPixel(), 1);

		if (column.slice)
			this.fill(this.colourOf(column.slice), column.x, row.top, 1, row.height,
				this.view.isDimmed(column.slice) ? 0.15 : 0.55 + 0.45 * share);
	}

	row(row) {
		const { view } = this, { slices } = row;
		let column = {};

		for (let i = sliceAfter(slices, view.begin - 1); slices[i]?.begin <= view.end; i++) {
			const slice = slices[i], x = this.x(slice.begin), width = this.x(slice.end) - x;

			if (wakerOf(slice) && slice.end <= view.end && this.wakeUps.length <= ARROWS_MAX)
				this.wakeUps.push(slice);
			if (width >= 1) {
				this.wideSlice(slice, x, width);
				continue;
			}
			if (column.x !== Math.floor(x)) {
				this.narrowSlices(row, column);
				column = { x: Math.floor(x), busy: 0, weight: -1 };
			}
			const waits = slice.kind === "blocked" || slice.kind === "unknown";
			const busy = waits ? 0 : slice.busy ?? slice.end - slice.begin;
			const weight = view.isDimmed(slice) ? busy / view.timeline.end : 1 + busy;

			column.busy += busy;
			if (weight > column.weight)
				Object.assign(column, { slice, weight });
		}
		this.narrowSlices(row, column);
	}

	arrow(slice, colour) {
		const { pen } = this, from = wakerLane(this.view.timeline, slice);
		const x = Math.round(this.x(slice.end)) + 0.5;

		if (!from)
			return;
		const start = laneMiddle(from), down = start < slice.row.top ? 1 : -1;
		const tip = laneMiddle(slice.row.lane) - 3 * down;

		pen.strokeStyle = pen.fillStyle = colour;
		pen.lineWidth = 1;
		pen.beginPath();
		pen.moveTo(x, start);
		pen.lineTo(x, tip);
		pen.stroke();
		pen.beginPath();
		pen.arc(x, start, 2, 0, 2 * Math.PI);
		pen.moveTo(x, tip);
		pen.lineTo(x - 3.5, tip - 7 * down);
		pen.lineTo(x + 3.5, tip - 7 * down);
		pen.fill();
	}

	// The path runs along the top of the states of whichever thread it is in.
	path(path) {
		const { pen } = this;
		let previous;

		pen.beginPath();
		for (const piece of path.row.slices) {
			const lane = piece.label.lane?.rows.length && piece.label.lane;

			if (lane) {
				const y = lane.top + LANE_PADDING - 1;

				pen[previous?.end === piece.begin ? "lineTo" : "moveTo"](this.x(piece.begin), y);
				pen.lineTo(this.x(piece.end), y);
			}
			previous = lane ? piece : null;
		}
		pen.strokeStyle = this.colours.path;
		pen.lineWidth = 2.5;
		pen.stroke();
	}

	outline(slice) {
		const x = this.x(slice.begin);

		this.pen.strokeStyle = this.colours.text;
		this.pen.lineWidth = 2;
		this.pen.strokeRect(x, slice.row.top, Math.max(this.x(slice.end) - x, 1), slice.row.height);
	}

	// Returns round times, about 110 pixels apart, each with its text.
	ticks() {
		const { view } = this, least = Math.max(110 * view.timePerPixel(), 1);
		const power = 10 ** Math.floor(Math.log10(least));
		const step = power * [1, 2, 5, 10].find(factor => factor * power >= least);
		const [size, unit] = view.end >= 1e9 ? [1e9, "s"] : view.end >= 1e6 ? [1e6, "ms"] : [1e3, "us"];
		const digits = Math.max(Math.ceil(Math.log10(size / step) - 1e-9), 0), ticks = [];

		for (let time = Math.ceil(view.begin / step) * step; time <= view.end; time += step)
			ticks.push({ x: Math.round(this.x(time)), text: `${(time / size).toFixed(digits)} ${unit}` });
		return ticks;
	}

	heading(lane) {
		const { name, tid } = lane.label, y = laneMiddle(lane), room = this.view.gutter - 12;
		const tidWidth = tid && room > 100 ? this.pen.measureText(tid).width : 0;

		this.fill(this.colours.line, 0, lane.bottom - 1, this.width, 1);
		this.text(name, lane === this.view.path?.lane ? this.colours.path : this.colours.text, 6, y,
			room - tidWidth - 4);
		if (tidWidth)
			this.text(String(tid), this.colours.dim, 6 + room - tidWidth, y, tidWidth + 1);
	}

	plot(lanes) {
		const { view } = this;

		for (const lane of lanes)
			lane.rows.forEach(row => this.row(row));
		if (view.path)
			this.path(view.path);
		if (this.wakeUps.length <= ARROWS_MAX)
			this.wakeUps.forEach(slice => this.arrow(slice, this.colours.dim));
		for (const slice of [view.selected, view.hovered].filter(Boolean)) {
			this.outline(slice);
			if (wakerOf(slice))
				this.arrow(slice, this.colours.text);
		}
	}

	// Returns whether all the wake-ups in view were drawn.
	paint() {
		const { view, colours, width, height, top } = this, ticks = this.ticks();
		const lanes = view.lanes.filter(lane => lane.bottom > top && lane.top < top + height);

		this.fill(colours.back, 0, 0, width, height);
		this.fill(colours.panel, 0, 0, view.gutter, height);
		ticks.forEach(({ x }) => this.fill(colours.line, x, 0, 1, height, 0.6));
		this.pen.translate(0, -top);
		lanes.forEach(lane => this.heading(lane));
		this.clipped(view.gutter, top, width, height, () => this.plot(lanes));
		this.pen.translate(0, top);
		this.fill(colours.panel, 0, 0, width, AXIS_HEIGHT);
		this.fill(colours.line, 0, AXIS_HEIGHT - 1, width, 1);
		for (const { x, text } of ticks) {
			this.fill(colours.dim, x, AXIS_HEIGHT - 8, 1, 8);
			this.text(text, colours.dim, x + 4, AXIS_HEIGHT / 2, 110);
		}
		return this.wakeUps.length <= ARROWS_MAX;
	}
}
