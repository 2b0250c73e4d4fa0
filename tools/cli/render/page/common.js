// SPDX-License-Identifier: MIT
// What the page's views share. The files of this folder make one script, and this one comes first.
// Names come from traced programs, so they go into the page only as textContent or onto a canvas.
"use strict";

// Shows a section's view in place of its message, and returns its data.
function openView(section) {
	section.querySelector(".scriptless").hidden = true;
	section.querySelector(".view").hidden = false;
	return JSON.parse(section.querySelector("script").textContent);
}

function countText(count) {
	return Math.round(count).toLocaleString("en-US");
}

// Writes nanoseconds as the tables do.
function timeText(time) {
	const units = ["ns", "us", "ms", "s"];
	let unit = 0;

	for (; time >= 999.5 && unit < units.length - 1; unit++)
		time /= 1000;
	return `${time.toFixed(!unit || time >= 99.95 ? 0 : time >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

function percentText(part, whole) {
	return `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
}

function clamp(value, least, most) {
	return Math.max(least, Math.min(most, value));
}

// Returns a number from 0 up to 1 that is the same for a name on every page.
function nameHash(name) {
	let hash = 2166136261;

	for (let i = 0; i < name.length; i++)
		hash = Math.imul(hash ^ name.charCodeAt(i), 16777619);
	return (Math.imul(hash ^ hash >>> 15, 2246822507) >>> 0) / 2 ** 32;
}

// Gives an element the keys in `actions`, where a letter stands for both of its cases.
function bindKeys(element, actions) {
	element.addEventListener("keydown", event => {
		const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];

		if (!action || event.ctrlKey || event.metaKey || event.altKey)
			return;
		event.preventDefault();
		action(event);
	});
}

// Calls `search` with what is typed, and `next` with 1 or -1 for Enter or Shift+Enter.
function bindSearch(input, view, search, next) {
	input.addEventListener("input", () => search(input.value.trim().toLowerCase()));
	bindKeys(input, {
		Enter(event) {
			next(event.shiftKey ? -1 : 1);
			view.focus({ preventScroll: true });
		},
	});
}
