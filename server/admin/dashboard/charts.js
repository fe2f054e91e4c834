// Drawing and formatting. Text reaches the page only as text nodes, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const palette = getComputedStyle(document.documentElement);
const colour = (name) => palette.getPropertyValue(`--${name}`).trim();
const sum = (list, pick) => list.reduce((total, item) => total + pick(item), 0);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function formatScaled(number, step, units) {
  let unit = 0;
  while (number >= 999.5 && unit < units.length - 1) {
    number /= step;
    unit++;
  }
  return `${number >= 100 ? Math.round(number) : Number(number.toPrecision(3))}${units[unit]}`;
}

const formatTime = (ns) => (ns === 0 ? "0" : formatScaled(ns, 1000, [" ns", " µs", " ms", " s"]));
const formatBytes = (bytes) => formatScaled(bytes, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);
const formatCount = (count) => formatScaled(count, 1000, ["", "k", "M", "G"]);
const formatShare = (part, whole) => `${whole > 0 ? Math.round((100 * part) / whole) : 0}%`;

function block(fill, width = "") {
  const node = element("i", {});
  Object.assign(node.style, { background: fill, width });
  return node;
}

function showLegend(id, entries) {
  byId(`${id}-legend`).replaceChildren(...entries.map(([label, fill]) => element("span", {}, block(fill), label)));
}

// `parts` are pairs of an amount and a colour.
const barBlocks = (parts, whole) => parts.map(([amount, fill]) => block(fill, `${whole > 0 ? (100 * amount) / whole : 0}%`));

function clearCanvas(canvas) {
  const { width, height } = canvas.getBoundingClientRect();
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "10px system-ui, sans-serif";
  return { pen, width, height };
}

function linearScale(values) {
  const quarter = Math.max(4, ...values) / 4;
  const power = 10 ** Math.floor(Math.log10(quarter));
  const step = [1, 2, 2.5, 5, 10].find((factor) => factor * power >= quarter) * power;
  return { ticks: [0, 1, 2, 3, 4].map((count) => count * step), place: (value) => value / (4 * step) };
}

// For durations, which run from microseconds to seconds. Whatever is under a microsecond sits on the axis.
function logarithmicScale(values) {
  const low = Math.max(3, Math.floor(Math.log10(Math.min(1e5, ...values))));
  const high = Math.ceil(Math.log10(Math.max(1e6, ...values)));
  return {
    ticks: Array.from({ length: high - low + 1 }, (_, index) => 10 ** (low + index)),
    place: (value) => Math.max(0, Math.log10(value) - low) / (high - low),
  };
}

// Each series has points of [time, value], and a null value is a gap. Times are in milliseconds.
function drawChart(canvas, { series, makeScale, format, now, span }) {
  const { pen, width, height } = clearCanvas(canvas);
  const [left, top, bottom] = [46, 6, height - 17];
  const scale = makeScale(series.flatMap(({ points }) => points.map(([, value]) => value).filter((value) => value !== null)));
  const x = (time) => left + (width - left - 3) * (1 - (now - time) / span);
  const y = (value) => bottom - (bottom - top) * scale.place(value);

  pen.textAlign = "right";
  for (const tick of scale.ticks) {
    pen.fillStyle = colour("line");
    pen.fillRect(left, Math.round(y(tick)), width, 1);
    pen.fillStyle = colour("faint");
    pen.fillText(format(tick), left - 6, y(tick) + 4);
  }
  pen.fillText("now", width, height - 2);
  pen.textAlign = "left";
  pen.fillText(`${Math.round(span / 1000)} s ago`, left, height - 2);

  for (const { points, fill, style } of series) {
    pen.fillStyle = pen.strokeStyle = fill;
    pen.lineWidth = 1.75;
    pen.lineCap = "round";
    const visible = points.filter(([time]) => now - time <= span);
    visible.forEach(([time, value], index) => {
      if (value === null) return;
      const [earlierTime, earlierValue] = visible[index - 1] ?? [time, null];
      const isJoined = style !== "dots" && earlierValue !== null;
      pen.beginPath();
      if (!isJoined) {
        pen.arc(x(time), y(value), 1.75, 0, 2 * Math.PI);
        pen.fill();
        return;
      }
      pen.moveTo(x(earlierTime), y(earlierValue));
      pen.lineTo(x(time), y(value));
      pen.stroke();
    });
    if (style === "area" && visible.length > 0) {
      pen.beginPath();
      pen.moveTo(x(visible[0][0]), bottom);
      visible.forEach(([time, value]) => pen.lineTo(x(time), y(value)));
      pen.lineTo(x(visible.at(-1)[0]), bottom);
      pen.globalAlpha = 0.15;
      pen.fill();
      pen.globalAlpha = 1;
    }
  }
}

// Each interval is a column, split between running and waiting in proportion to their time.
function drawLane(canvas, intervals, now, span) {
  const { pen, width, height } = clearCanvas(canvas);
  const x = (time) => Math.round(width * (1 - (now - time) / span));
  const [running, waiting] = [colour("teal"), colour("amber")];
  pen.fillStyle = colour("line");
  pen.fillRect(0, 0, width, height);
  for (const interval of intervals) {
    const [from, breadth] = [x(interval.from), x(interval.to) - x(interval.from)];
    const [ran, waited] = [interval.running, interval.waiting].map((time) => (height * time) / Math.max(interval.whole, 1));
    pen.fillStyle = running;
    pen.fillRect(from, height - ran, breadth, ran);
    pen.fillStyle = waiting;
    pen.fillRect(from, height - ran - waited, breadth, waited);
  }
}

// Each group has a count of pages, a colour and an occupancy. Returns how many pages a square stands for.
function drawPages(canvas, groups) {
  const { pen, width, height } = clearCanvas(canvas);
  const squares = (pagesEach) => sum(groups, ({ pages }) => Math.ceil(pages / pagesEach));
  const room = (side) => Math.floor(width / side) * Math.floor(height / side);
  const [smallestSide, largestSide] = [6, 24];
  let pagesEach = 1;
  while (squares(pagesEach) > Math.max(room(smallestSide), groups.length)) pagesEach *= 2;
  let side = largestSide;
  while (side > smallestSide && squares(pagesEach) > room(side)) side--;

  const columns = Math.floor(width / side);
  const inner = side - (side > 12 ? 2 : 1);
  let place = 0;
  for (const { pages, fill, occupancy } of groups) {
    pen.fillStyle = fill;
    for (let drawn = 0; drawn < pages; drawn += pagesEach, place++) {
      const [x, y] = [(place % columns) * side, Math.floor(place / columns) * side];
      pen.globalAlpha = 0.25;
      pen.fillRect(x, y, inner, inner);
      pen.globalAlpha = 1;
      pen.fillRect(x, y + inner * (1 - occupancy), inner, inner * occupancy);
    }
  }
  return pagesEach;
}
