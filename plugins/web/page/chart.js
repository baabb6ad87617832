// The fan chart and the sparklines. Position 0 is the first step of the history that is shown.
import { clock, figure, html, moment, number, svg, update } from "./show.js";

const MARGIN = { top: 24, right: 12, bottom: 40 };
const TICK_SPACING = { x: 110, y: 56 };
const SPARK = { width: 110, height: 18 };
const CHARACTER_WIDTH = 7.5;

function extent(values) {
  const known = values.filter(Number.isFinite);
  const low = known.reduce((a, b) => Math.min(a, b), known[0] ?? 0);
  const high = known.reduce((a, b) => Math.max(a, b), low);
  const pad = (high - low) * 0.06 || Math.abs(high) * 0.05 || 1;
  return [low - pad, high + pad];
}

export function sparkline(values) {
  const [low, high] = extent(values);
  const points = values.flatMap((value, i) =>
    value === null ? [] : [(SPARK.width * i) / Math.max(values.length - 1, 1), (SPARK.height * (high - value)) / (high - low)]);
  return svg("svg", SPARK, svg("polyline", { points: points.map((p) => p.toFixed(1)) }));
}

// The bands, widest first, pair the lowest level with the highest and so on inwards.
function arrange(series) {
  const { history, forecast, outcome } = series;
  const levels = Object.keys(forecast).filter((key) => /^q\d/.test(key));
  levels.sort((a, b) => a.slice(1) - b.slice(1));
  const middle = ["q0.5", "mean"].find((key) => key in forecast) ?? (levels.length % 2 ? levels[levels.length >> 1] : null);
  const sides = levels.filter((level) => level !== middle);
  return {
    forecast,
    middle,
    bands: sides.slice(0, sides.length >> 1).map((level, i) => [level, sides.at(-1 - i)]),
    times: [...history.timestamps, ...forecast.timestamps],
    observed: [...history.values, ...outcome],
    origin: history.values.length - 1,
    values: [history.values, outcome, ...[...levels, middle].map((key) => forecast[key] ?? [])].flat(),
  };
}

const middleName = (key) => (key === "q0.5" ? "median" : key);
const bandName = ([low, high]) => `${number(100 * (high.slice(1) - low.slice(1)))}% band`;

function valueTicks(low, high, most) {
  const rough = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  const ticks = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
  return ticks.map((value) => [value, number(value, step)]);
}

// Ticks fall on round times, so that they move with the data.
function timeTicks(times, most) {
  const parts = times.map(clock);
  const seconds = parts.map(([date, time]) => Date.parse(`${date}T${time ?? "00:00"}Z`) / 1000);
  const least = (seconds.at(-1) - seconds[0]) / most;
  const round = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400, 172800]
    .find((length) => length >= least);
  const onClock = round && parts[0][1];
  const isTick = (i) => onClock
    ? i > 0 && Math.floor(seconds[i] / round) > Math.floor(seconds[i - 1] / round)
    : i % Math.ceil(times.length / most) === 0;
  return parts.flatMap(([date, time], i) =>
    isTick(i) ? [{ i, date, time: time?.slice(0, round >= 60 ? 5 : 8) }] : []);
}

function axes(data, frame) {
  const { x, y, left, right, bottom } = frame;
  const across = frame.ticks.flatMap(([value, label]) => [
    svg("line", { class: "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
    svg("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, label),
  ]);
  const along = timeTicks(data.times, (right - left) / TICK_SPACING.x)
    .filter(({ i }) => x(i) < right - 28)
    .flatMap(({ i, date, time }, k, ticks) => [
      svg("line", { class: "grid", x1: x(i), x2: x(i), y1: MARGIN.top, y2: bottom + 4 }),
      ...[time ?? date, time && date !== ticks[k - 1]?.date ? date : ""].map((label, line) =>
        svg("text", { x: x(i), y: bottom + 18 + 15 * line, "text-anchor": "middle" }, label)),
    ]);
  return [...across, ...along];
}

// A missing value lifts the pen, and a value on its own leaves a dot.
function path(values, first, { x, y }) {
  return values.map((value, i) => {
    const point = `${x(first + i).toFixed(1)} ${y(value).toFixed(1)}`;
    return value === null ? "" : i && values[i - 1] !== null ? `L${point}` : `M${point}h0`;
  }).join("");
}

function fan(data, frame) {
  const { forecast, origin } = data;
  const from = (key) => [data.observed[origin] ?? forecast[key][0], ...forecast[key]];
  const edge = (key) => from(key).map((value, i) => `${frame.x(origin + i)},${frame.y(value)}`);
  return [
    ...data.bands.map(([low, high]) =>
      svg("polygon", { class: "band", points: [...edge(low), ...edge(high).reverse()].join(" ") })),
    svg("line", { class: "origin", x1: frame.x(origin), x2: frame.x(origin), y1: MARGIN.top, y2: frame.bottom }),
    svg("path", { class: "median", d: data.middle ? path(from(data.middle), origin, frame) : "" }),
    svg("path", { class: "observed", d: path(data.observed, 0, frame) }),
  ];
}

// Events come with their times in steps from the origin. A label gives way to an earlier one.
function eventMarks(events, data, { x, left, right, bottom }) {
  let free = left;
  const place = (step) => Math.min(Math.max(x(data.origin + step), left), right);
  return events.flatMap(({ text, from, to }) => {
    const [start, end] = [place(from), to === null ? right : place(to)];
    if (end <= left || start >= right) return [];
    const room = Math.min(Math.floor((right - start) / CHARACTER_WIDTH), 36);
    const label = start < free || room < 4 ? "" : text.length > room ? `${text.slice(0, room - 1)}…` : text;
    free = Math.max(free, start + label.length * CHARACTER_WIDTH);
    return [
      svg("rect", { class: "event", x: start, width: Math.max(end - start, 3), y: MARGIN.top, height: bottom - MARGIN.top }),
      svg("text", { class: "event", x: start, y: MARGIN.top - 7 }, label),
    ];
  });
}

function alertMarks(alerts, data, { x, y }) {
  return alerts.flatMap(({ timestamp, state }) => {
    const i = data.times.indexOf(timestamp);
    const marked = state === "raised" && Number.isFinite(data.observed[i]);
    return marked ? [svg("circle", { class: "alert", cx: x(i), cy: y(data.observed[i]), r: 6 })] : [];
  });
}

function describeStep(data, i, resolution) {
  const show = (key) => number(data.forecast[key][i - data.origin - 1], resolution);
  const ahead = i > data.origin;
  return [
    figure(moment(data.times[i]), ""),
    Number.isFinite(data.observed[i]) && figure("observed", number(data.observed[i], resolution)),
    ahead && data.middle && figure(middleName(data.middle), show(data.middle)),
    ...(ahead ? data.bands.slice(0, 4) : []).map((band) => figure(bandName(band), band.map(show).join(" to "))),
  ].filter(Boolean);
}

function frameFor(data, { width, height }) {
  const [low, high] = extent(data.values);
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const ticks = valueTicks(low, high, Math.max(height / TICK_SPACING.y, 2));
  const left = 14 + CHARACTER_WIDTH * Math.max(3, ...ticks.map(([, label]) => label.length));
  const last = data.times.length - 1;
  return {
    left, right, bottom, ticks,
    resolution: (high - low) / 50,
    x: (i) => left + ((right - left) * i) / last,
    y: (value) => bottom - ((bottom - MARGIN.top) * (value - low)) / (high - low),
    stepAt: (pixel) => Math.min(Math.max(Math.round(((pixel - left) * last) / (right - left)), 0), last),
  };
}

// `pointer` is the mouse's distance from the chart's left edge, or null.
export function drawChart({ chart, tip, legend }, series, pointer) {
  tip.hidden = !series?.forecast || pointer === null;
  if (!series?.forecast) return [chart, legend].forEach((element) => element.replaceChildren());
  const data = arrange(series);
  const frame = frameFor(data, chart.getBoundingClientRect());
  chart.replaceChildren(...axes(data, frame), ...eventMarks(series.events, data, frame),
    ...fan(data, frame), ...alertMarks(series.alerts, data, frame));
  update(legend, [
    html("span", { class: "observed" }, "observed"),
    ...(data.middle ? [html("span", { class: "median" }, middleName(data.middle))] : []),
    ...data.bands.slice(0, 1).map((band) => html("span", { class: "band" }, bandName(band))),
  ]);
  if (pointer === null) return;
  const i = frame.stepAt(pointer);
  const x = frame.x(i);
  chart.append(svg("line", { class: "cursor", x1: x, x2: x, y1: MARGIN.top, y2: frame.bottom }));
  tip.replaceChildren(...describeStep(data, i, frame.resolution));
  tip.style.left = `${x > frame.right / 2 ? x - tip.offsetWidth - 12 : x + 12}px`;
}
