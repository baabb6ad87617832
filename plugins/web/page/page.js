// Asks the server once a second for just what is on the screen. The next round starts only when the
// last has ended, so a slow browser costs the server nothing.
import { drawChart, sparkline } from "./chart.js";
import { briefMoment, count, figure, html, number, percent, update } from "./show.js";

const INTERVAL = 1000;
const RATE_ROUNDS = 10;
const ROW_HEIGHT = 52;
const SPARE_ROWS = 6;

const page = Object.fromEntries([...document.querySelectorAll("[id]")].map((node) => [node.id, node]));
const statuses = [];
let series = null;
let pointer = null;

async function get(path, query = {}) {
  const reply = await fetch(`${path}?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(10000) });
  if (reply.status === 404) return null;
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

// Shows a reply unless a later request has been made since.
function latest(request, show) {
  let turn = 0;
  return async () => {
    const mine = ++turn;
    const reply = await request();
    if (mine === turn) show(reply);
  };
}

const linkTo = ({ id, target }) => `#${new URLSearchParams({ id, target })}`;
const chosen = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const title = ({ id, target }) => id || target;
const subtitle = ({ id, target }) => (id && target !== "value" ? target : "");
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const isRaised = ({ state }) => state === "raised" || state === "standing";

function rate(name) {
  const [first, last] = [statuses[0], statuses.at(-1)];
  const perSecond = (1000 * (last[name] - first[name])) / (last.at - first.at);
  return perSecond >= 0 ? number(perSecond) : "–";
}

function showStatus({ model, figures, alerts }) {
  statuses.push({ ...figures, at: performance.now() });
  statuses.splice(0, statuses.length - RATE_ROUNDS);
  const shown = [
    ["series", "series", count],
    ["samples_total", "samples/s", () => rate("samples_total")],
    ["forecasts_total", "forecasts/s", () => rate("forecasts_total")],
    ["lag_seconds", "behind by", (seconds) => `${seconds.toFixed(1)} s`],
    ["coverage_80", "in the 80% band", percent],
    ["mase_ratio", "error against naive", (ratio) => ratio.toFixed(2)],
    ["alerts_active", "alerts", count, true],
    ["malformed_total", "malformed", count, true],
  ];
  update(page.figures, shown.filter(([key]) => key in figures)
    .map(([key, name, word, bad]) => figure(name, word(figures[key]), bad && figures[key] > 0)));
  page.model.textContent = model;
  showLink(figures.connected === 0 ? "No broker" : null);
  update(page.alerts, alerts.map((alert) => html("li", { class: isRaised(alert) ? "raised" : "" },
    html("time", {}, briefMoment(alert.timestamp)),
    html("b", {}, alert.state),
    html("a", { href: linkTo(alert) }, joined(title(alert), subtitle(alert), alert.alert)))));
}

function showLink(fault) {
  page.link.textContent = fault ?? "Live";
  page.link.classList.toggle("bad", fault !== null);
}

function row(item) {
  const rules = item.raised.map(({ alert }) => alert);
  const current = series?.id === item.id && series?.target === item.target;
  return html("a", { class: rules.length ? "row raised" : "row", href: linkTo(item), title: title(item), "aria-current": current },
    html("span", {}, title(item)),
    html("b", {}, number(item.value)),
    html("div", {}, sparkline(item.recent), html("small", {}, joined(subtitle(item), ...rules))));
}

// Only the rows in view exist; padding stands for the others.
async function requestList() {
  const offset = Math.max(Math.floor(page.list.scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
  const limit = Math.ceil(page.list.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
  return { offset, ...(await get("api/list", { search: page.search.value, alerting: page.alerting.checked, offset, limit })) };
}

function showList({ offset, series: items, matching, total }) {
  if (!location.hash && items.length) location.replace(linkTo(items[0]));
  page.count.textContent = matching === total ? `${count(total)} series` : `${count(matching)} of ${count(total)}`;
  page.rows.style.height = `${matching * ROW_HEIGHT}px`;
  page.rows.style.paddingTop = `${Math.min(offset, matching) * ROW_HEIGHT}px`;
  update(page.rows, items.map(row));
}

// A silent sensor's alert names no target, so any of them will do.
async function requestSeries() {
  const { id, target } = chosen();
  if (id === undefined) return null;
  const found = target ? { target } : (await get("api/list", { search: id, limit: 1000 })).series.find((item) => item.id === id);
  return found ? get("api/series", { id, target: found.target }) : null;
}

const draw = () => drawChart(page, series, pointer);

function showSeries(reply) {
  series = reply;
  const { forecast, scores, description, events = [], raised = [] } = series ?? {};
  page.name.textContent = series ? title(series) : "";
  page.about.textContent = forecast ? joined(subtitle(series), description,
    `${count(forecast.timestamps.length)} steps from ${briefMoment(forecast.origin)}`) : "";
  page.empty.textContent = forecast ? "" : series ? "Collecting samples for a first forecast"
    : location.hash ? "This series is not in the stream" : "Waiting for samples";
  update(page.scores, [
    ...raised.map(({ alert }) => figure("alert", alert, true)),
    ...[
      [series?.value, "latest", (value) => number(value, Math.abs(value) / 1000)],
      [scores?.anomaly, "anomaly score", (score) => score.toFixed(1).replace("-0.0", "0.0")],
      [scores?.coverage, "in the 80% band", percent],
      [scores?.mase, "error against naive", (ratio) => ratio.toFixed(2)],
    ].filter(([value]) => Number.isFinite(value)).map(([value, name, word]) => figure(name, word(value))),
  ]);
  page.news.hidden = events.length === 0;
  update(page.events, events.toReversed().map(({ text, timestamp }) =>
    html("li", {}, html("time", {}, timestamp ? briefMoment(timestamp) : ""), html("span", {}, text))));
  draw();
}

const refreshStatus = latest(() => get("api/status"), showStatus);
const refreshList = latest(requestList, showList);
const refreshSeries = latest(requestSeries, showSeries);

const attempt = (work) => work().catch((error) => {
  showLink("Not connected");
  console.error(error);
});
const refreshBoth = () => refreshSeries().then(refreshList);

async function poll() {
  if (!document.hidden) await attempt(() => refreshStatus().then(refreshBoth));
  setTimeout(poll, INTERVAL);
}

let scrolling = null;
page.list.addEventListener("scroll", () => {
  scrolling ??= setTimeout(() => {
    scrolling = null;
    attempt(refreshList);
  }, 60);
});
for (const input of [page.search, page.alerting]) {
  input.addEventListener("input", () => {
    page.list.scrollTop = 0;
    attempt(refreshList);
  });
}
for (const type of ["pointermove", "pointerleave"]) {
  page.plot.addEventListener(type, (event) => {
    pointer = type === "pointermove" ? event.clientX - page.plot.getBoundingClientRect().left : null;
    draw();
  });
}
addEventListener("hashchange", () => attempt(refreshBoth));
new ResizeObserver(draw).observe(page.plot);
poll();
