// SPDX-License-Identifier: MIT
// Draws the flame graphs that render/html-flames.c wrote. A caller is below what it calls.

const FRAME_HEIGHT = 18;
// A frame with less of the view's width is drawn only once a zoom has widened it.
const NARROWEST_FRAME = 1 / 2000;
// In a difference, each measure has these values.
const SIDES = ["before", "after", "noise"];

// Returns the frames, the root first and each after its caller, with its callees by name.
function unpackFrames(flame) {
	const frames = [];

	for (const [caller, name, object, kernel, ...values] of flame.frames) {
		const frame = { name: flame.names[name], object: flame.names[object], kernel, values };

		frame.caller = frames[caller];
		frame.depth = frame.caller ? frame.caller.depth + 1 : 0;
		frame.callees = [];
		frame.caller?.callees.push(frame);
		frames.push(frame);
	}
	for (const { callees } of frames)
		callees.sort((a, b) => (a.name > b.name) - (a.name < b.name));
	return frames;
}

class FlameView {
	constructor(section) {
		const find = selector => section.querySelector(selector);
		const flames = openView(section), input = find("input"), choice = find(".measure");
		const choices = flames.flatMap(flame => {
			const frames = unpackFrames(flame);

			return flame.measures.map((measure, index) => ({ flame, frames, measure, index }));
		});

		this.scroller = find(".graph");
		this.box = find(".frames");
		this.side = find(".side");
		this.details = find(".details");
		this.counter = find("output");
		this.legend = find(".colours");
		this.remark = find(".remark");
		this.wanted = "";
		choices.forEach(({ measure }) => choice.add(new Option(measure.name)));
		choice.selectedIndex = flames[0].selected;
		choice.addEventListener("change", () => this.choose(choices[choice.selectedIndex]));
		this.side.addEventListener("change", () => this.zoom(this.zoomed));
		find("button").addEventListener("click", () => this.zoom(this.frames[0]));
		bindSearch(input, this.scroller, text => this.search(text), step => this.selectMatch(step));
		bindKeys(this.scroller, {
			"ArrowUp": () => this.select(this.widest(this.selected.callees)),
			"ArrowDown": () => this.select(this.selected.caller),
			"ArrowLeft": () => this.selectBeside(-1),
			"ArrowRight": () => this.selectBeside(1),
			"Enter": () => this.zoom(this.selected),
			"0": () => this.zoom(this.frames[0]),
			"Escape": () => this.zoom(this.frames[0]),
			"n": event => this.selectMatch(event.shiftKey ? -1 : 1),
			"/": () => input.select(),
		});
		this.box.addEventListener("click", ({ target }) => target.frame && this.zoom(target.frame));
		this.box.addEventListener("mouseover", ({ target }) => this.describe(target.frame));
		this.box.addEventListener("mouseleave", () => this.describe());
		this.choose(choices[choice.selectedIndex]);
	}

	// Another measure of the same profile keeps the zoom.
	choose(choice) {
		const { flame, frames } = choice, zoomed = frames === this.frames ? this.zoomed : frames[0];

		Object.assign(this, choice);
		this.side.hidden = !flame.difference;
		this.remark.textContent = flame.note + (!flame.leftOut ? "" :
			` To keep the page small, ${countText(flame.leftOut)} frames with at most ` +
			`${(100 * flame.leastShare).toPrecision(2)}% each are not drawn; their callers include them.`);
		this.showLegend(flame.difference ?
			{ "more": "hsl(0 85% 68%)", "less": "hsl(215 85% 68%)", "the same, or within the noise": "#d5d9df" } :
			{ "programs": "hsl(25 85% 68%)", "the kernel": "hsl(195 55% 70%)", "threads": "#d5d9df" });
		this.zoom(zoomed);
	}

	showLegend(colours) {
		this.legend.replaceChildren(...Object.entries(colours).map(([meaning, colour]) => {
			const entry = document.createElement("span"), square = document.createElement("i");

			square.style.background = colour;
			entry.append(square, meaning);
			return entry;
		}));
	}

	value(frame, side = this.side.value) {
		return frame.values[this.flame.difference ? SIDES.length * this.index + SIDES.indexOf(side) :
			this.index];
	}

	valueText(value) {
		return this.measure.isTime ? timeText(value) : countText(value);
	}

	growth(frame) {
		return this.value(frame, "after") - this.value(frame, "before");
	}

	isNoise(frame) {
		return Math.abs(this.growth(frame)) <= (this.value(frame, "noise") ?? 0);
	}

	// In a difference, the colour is the deeper the greater a part of the frame has changed.
	colourOf(frame) {
		const shade = nameHash(frame.name);

		if (this.flame.difference ? this.isNoise(frame) : !frame.object)
			return "#d5d9df";
		if (!this.flame.difference)
			return frame.kernel ? `hsl(${180 + 30 * shade} 55% 70%)` : `hsl(${8 + 40 * shade} 85% 68%)`;
		const most = Math.max(this.value(frame, "before"), this.value(frame, "after"));

		return `hsl(${this.growth(frame) > 0 ? 0 : 215} 85% ` +
			`${90 - 30 * Math.abs(this.growth(frame)) / most}%)`;
	}

	changeText(frame) {
		const before = this.value(frame, "before"), noise = this.value(frame, "noise");
		const sign = this.growth(frame) < 0 ? "-" : "+", size = Math.abs(this.growth(frame));

		return `from ${this.valueText(before)} to ${this.valueText(this.value(frame, "after"))}: ` +
			`${sign}${this.valueText(size)}${before ? ` (${sign}${percentText(size, before)})` : ""}; ` +
			(noise === null ? "the noise is not known" : `the noise is ${this.valueText(noise)}`);
	}

	costText(frame) {
		const total = this.value(frame);
		const own = frame.callees.reduce((rest, callee) => rest - this.value(callee), total);

		// What was left out of the page would count as a frame's own.
		return `${this.valueText(total)} (${percentText(total, this.value(this.frames[0]))}); ` +
			`self ${this.flame.leftOut ? "at most " : ""}${this.valueText(Math.max(own, 0))}`;
	}

	describe(frame = this.selected) {
		this.details.textContent = `${frame.name}${frame.object && ` in ${frame.object}`}\n` +
			`${this.measure.name}: ${this.flame.difference ? this.changeText(frame) : this.costText(frame)}`;
	}

	isMatch(frame) {
		return Boolean(this.wanted) && frame.name.toLowerCase().includes(this.wanted);
	}

	addFrame(frame, left, width) {
		const element = document.createElement("div");

		element.frame = frame;
		element.textContent = width > 0.015 ? frame.name : "";
		element.classList.toggle("caller", frame.depth < this.zoomed.depth);
		element.classList.toggle("found", this.isMatch(frame));
		Object.assign(element.style, {
			left: `${100 * left}%`,
			width: `${100 * width}%`,
			bottom: `${FRAME_HEIGHT * frame.depth}px`,
			background: this.colourOf(frame),
		});
		this.drawn.set(frame, element);
	}

	// Each level is drawn from left to right, which selectBeside() relies on.
	draw() {
		const whole = this.value(this.zoomed) || 1, queue = [[this.zoomed, 0]];

		this.drawn = new Map();
		for (let frame = this.zoomed; frame; frame = frame.caller)
			this.addFrame(frame, 0, 1);
		for (let [frame, left] of queue) {
			for (const callee of frame.callees) {
				const width = this.value(callee) / whole;

				if (width >= NARROWEST_FRAME) {
					this.addFrame(callee, left, width);
					queue.push([callee, left]);
				}
				left += width;
			}
		}
		this.box.style.height = `${FRAME_HEIGHT * (queue.at(-1)[0].depth + 1)}px`;
		this.box.replaceChildren(...this.drawn.values());
	}

	// A frame that has none of the present measure gives way to its nearest caller that has some.
	zoom(frame) {
		while (frame.caller && !this.value(frame))
			frame = frame.caller;
		this.zoomed = this.selected = frame;
		this.search(this.wanted);
	}

	select(frame) {
		if (!frame)
			return;
		if (!this.drawn.has(frame)) {
			this.zoom(frame);
			return;
		}
		const { scroller } = this, element = this.drawn.get(frame);

		this.drawn.get(this.selected)?.classList.remove("chosen");
		this.selected = frame;
		element.classList.add("chosen");
		scroller.scrollTop = clamp(scroller.scrollTop,
			element.offsetTop + FRAME_HEIGHT - scroller.clientHeight, element.offsetTop);
		this.describe();
	}

	widest(frames) {
		return frames.filter(frame => this.value(frame)).sort((a, b) => this.value(b) - this.value(a))[0];
	}

	selectBeside(step) {
		const level = [...this.drawn.keys()].filter(frame => frame.depth === this.selected.depth);

		this.select(level[level.indexOf(this.selected) + step]);
	}

	// A match above another, as in a recursion, is already part of that one's cost.
	search(text) {
		const covered = new Set();
		let sum = 0;

		this.wanted = text;
		for (const frame of this.frames) {
			if (covered.has(frame.caller)) {
				covered.add(frame);
			} else if (this.isMatch(frame)) {
				covered.add(frame);
				sum += this.value(frame);
			}
		}
		this.counter.textContent = text &&
			`${this.valueText(sum)} found (${percentText(sum, this.value(this.frames[0]))})`;
		this.draw();
		this.select(this.selected);
	}

	// Goes through the matches from the widest to the narrowest.
	selectMatch(step) {
		const matches = this.frames.filter(frame => this.isMatch(frame) && this.value(frame))
			.sort((a, b) => this.value(b) - this.value(a));
		const at = matches.indexOf(this.selected);

		this.select(matches[at < 0 ? 0 : (at + step + matches.length) % matches.length]);
	}
}

document.querySelectorAll("#flames").forEach(section => new FlameView(section));
