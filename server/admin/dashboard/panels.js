// Polls the open endpoints, keeps a short history, and fills in the panels.
"use strict";

const FIGURES_INTERVAL = 1000;
const THREADS_INTERVAL = 200;
const LONGEST_SPAN = 120000;
const THREADS_SPAN = 20000;
const MOST_LANES = 40;

const SHARES = [["running", "teal"], ["GC", "violet"], ["GVL wait", "amber"], ["blocked", "slate"], ["queued", "blue"]];
const LATENCIES = [["p50", "teal", "service_time", 0.5], ["p99", "amber", "service_time", 0.99], ["queue p99", "blue", "queue_time", 0.99]];
const PAUSE_COLOURS = { minor: "teal", major: "violet", full: "red" };
const SLOT_COLOURS = [["≤ 32 B", 32, "teal"], ["≤ 64", 64, "blue"], ["≤ 256", 256, "violet"], ["larger", Infinity, "amber"]];

const opened = performance.now();
const state = { stats: null, seconds: [], pauses: [], lastPause: new Map(), lanes: new Map(), lanesPid: null, isPaused: false };

// The panels that show one worker show the first while "all workers" is chosen.
const isChosen = (worker) => byId("worker").value === "" || String(worker.index) === byId("worker").value;
const chosenIndex = () => byId("worker").value || 0;

async function read(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(10000) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// What one worker did between two readings. A worker that is new has done everything since.
function changeOf(worker, earlier) {
  const change = { index: worker.index, pid: worker.pid };
  const seconds = (worker.uptime_ns - (earlier?.uptime_ns ?? 0)) / 1e9;
  change.rate = (worker.requests - (earlier?.requests ?? 0)) / seconds;
  const failures = (figures) => figures.failed_requests + figures.shed_requests + figures.abandoned_requests;
  change.failures = (failures(worker) - (earlier ? failures(earlier) : 0)) / seconds;
  for (const key of Object.keys(worker).filter((name) => name.endsWith("_time"))) {
    change[key] = {
      total: worker[key].total_ns - (earlier?.[key].total_ns ?? 0),
      buckets: Object.entries(worker[key].histogram)
        .map(([limit, count]) => [Number(limit), count - (earlier?.[key].histogram[limit] ?? 0)])
        .filter(([, count]) => count > 0),
    };
  }
  return change;
}

function percentile(changes, key, fraction) {
  const buckets = changes.flatMap((change) => change[key].buckets).sort(([first], [second]) => first - second);
  let left = fraction * sum(buckets, ([, count]) => count);
  return buckets.find(([, count]) => (left -= count) <= 0)?.[0] ?? null;
}

function recordStats(stats, now) {
  const changes = stats.workers.map((worker) => changeOf(worker, state.stats?.workers.find(({ pid }) => pid === worker.pid)));
  state.seconds = [...state.seconds.filter(({ time }) => now - time <= LONGEST_SPAN), { time: now, changes }];
  state.stats = stats;
}

function recordPauses(workers, now) {
  for (const { index, pid, recent } of workers) {
    for (const pause of recent.filter(({ number }) => number > (state.lastPause.get(pid) ?? -1))) {
      const group = pause.kind === "minor" ? "minor" : ["full", "compact"].includes(pause.kind) ? "full" : "major";
      state.pauses.push({ index, group, time: now - pause.ago_ns / 1e6, wall_ns: pause.wall_ns, cpu_ns: pause.cpu_ns });
    }
  }
  state.lastPause = new Map(workers.map(({ pid, recent }) => [pid, recent.at(-1)?.number]));
  state.pauses = state.pauses.filter(({ time }) => now - time <= LONGEST_SPAN).slice(-20000);
}

function showChoices({ workers }) {
  const select = byId("worker");
  const indexes = [...new Set(workers.map(({ index }) => String(index)))];
  if (indexes.join() !== [...select.options].slice(1).map(({ value }) => value).join()) {
    const chosen = select.value;
    select.replaceChildren(new Option("all workers", ""), ...indexes.map((index) => new Option(`worker ${index}`, index)));
    select.value = indexes.includes(chosen) ? chosen : "";
  }
  for (const node of document.querySelectorAll(".chosen")) node.textContent = `worker ${chosenIndex()}`;
}

function showHeadlines(changes, pauses) {
  const workers = state.stats.workers.filter(isChosen);
  const time = (ns) => (ns === null ? "–" : formatTime(ns));
  const headlines = {
    "Requests a second": formatCount(sum(changes, ({ rate }) => rate)),
    "Median latency": time(percentile(changes, "service_time", 0.5)),
    "99th percentile": time(percentile(changes, "service_time", 0.99)),
    "Running / queued": `${sum(workers, ({ busy_threads }) => busy_threads)} / ${sum(workers, ({ queued }) => queued)}`,
    [`Longest pause (${byId("clock").selectedOptions[0].text})`]: time(pauses.length > 0 ? Math.max(...pauses.map(({ length }) => length)) : null),
    "Workers' memory (PSS)": formatBytes(sum(workers, ({ memory }) => memory.pss_bytes)),
  };
  byId("headlines").replaceChildren(
    ...Object.entries(headlines).map(([name, text]) => element("div", {}, element("dt", {}, name), element("dd", {}, text))),
  );
}

function showShares(changes) {
  const total = (key) => sum(changes, (change) => change[key].total);
  const amounts = [total("running_time") - total("gc_time"), ...["gc_time", "gvl_wait_time", "blocked_time", "queue_time"].map(total)];
  const whole = sum(amounts, (amount) => amount);
  showLegend("shares", SHARES.map(([name, fill], index) => [`${name} ${formatShare(amounts[index], whole)}`, colour(fill)]));
  byId("shares").replaceChildren(...barBlocks(SHARES.map(([, fill], index) => [amounts[index], colour(fill)]), whole));
}

function showWorkers() {
  const { workers } = state.stats;
  const largest = Math.max(...workers.map(({ memory }) => memory.rss_bytes));
  const cells = workers.flatMap(({ index, pid, state: phase, memory }, position) => [
    element("span", {}, `worker ${index}`),
    element("span", { className: "faint" }, phase === "serving" ? `pid ${pid}` : phase),
    element("span", { className: "number" }, `${formatCount(state.seconds.at(-1).changes[position].rate)}/s`),
    element("div", { className: "bar" }, ...barBlocks([[memory.shared_bytes, colour("blue")], [memory.private_bytes, colour("amber")]], largest)),
    element("span", { className: "number" }, `${formatBytes(memory.shared_bytes)} + ${formatBytes(memory.private_bytes)}`),
  ]);
  byId("workers").replaceChildren(...cells);
}

function showHistory() {
  const now = state.seconds.at(-1).time;
  const frame = { now, span: Math.min(LONGEST_SPAN, Math.max(THREADS_SPAN, now - opened)) };
  const seconds = state.seconds.map(({ time, changes }) => ({ time, changes: changes.filter(isChosen) }));
  const points = (pick) => seconds.map(({ time, changes }) => [time, pick(changes)]);
  const pauses = state.pauses
    .filter((pause) => isChosen(pause) && now - pause.time <= frame.span)
    .map((pause) => ({ ...pause, length: pause[byId("clock").value] }));
  const durations = { ...frame, makeScale: logarithmicScale, format: formatTime };
  const rates = [
    { points: points((changes) => sum(changes, ({ rate }) => rate)), fill: colour("teal"), style: "area" },
    { points: points((changes) => sum(changes, ({ failures }) => failures) || null), fill: colour("red") },
  ];
  const latencies = LATENCIES.map(([, fill, key, fraction]) => ({
    points: points((changes) => percentile(changes, key, fraction)),
    fill: colour(fill),
  }));
  const dots = Object.entries(PAUSE_COLOURS).map(([name, fill]) => ({
    points: pauses.filter(({ group }) => group === name).map(({ time, length }) => [time, length]),
    fill: colour(fill),
    style: "dots",
  }));
  drawChart(byId("rate"), { ...frame, series: rates, makeScale: linearScale, format: formatCount });
  drawChart(byId("latency"), { ...durations, series: latencies });
  drawChart(byId("pauses"), { ...durations, series: dots });
  showHeadlines(seconds.at(-1).changes, pauses);
  showShares(seconds.slice(-10).flatMap(({ changes }) => changes));
  showWorkers();
}

function showHeap(heap) {
  const groups = heap.size_classes.map(({ slot_bytes, pages, slots, used_slots }) => ({
    pages,
    fill: colour(slot_bytes === null ? "red" : SLOT_COLOURS.find(([, limit]) => slot_bytes <= limit)[2]),
    occupancy: Math.min(1, used_slots / Math.max(slots, 1)),
  }));
  groups.push({ pages: heap.empty_pages, fill: colour("faint"), occupancy: 0 });
  const pagesEach = drawPages(byId("heap"), groups);
  byId("heap-note").textContent =
    `${sum(groups, ({ pages }) => pages)} pages, ${heap.sealed_pages} sealed. ` +
    `A square is ${formatBytes(pagesEach * heap.page_bytes)}, as full as its size class.`;
}

async function updateFigures() {
  const [stats, pauses, heap] = await Promise.all(["stats?detail=1", "gc/pauses", "gc/heap"].map(read));
  const now = performance.now();
  recordStats(stats, now);
  recordPauses(pauses.workers, now);
  showChoices(stats);
  showHistory();
  const shown = heap.workers.findLast(({ index }) => index === Number(chosenIndex()));
  if (shown) showHeap(shown);
  byId("status").className = "";
  byId("status").textContent = `pid ${stats.pid} · generation ${stats.generation} · ${stats.workers.length} worker${stats.workers.length === 1 ? "" : "s"}`;
}

function recordThreads({ pid, threads }, now) {
  const earlierLanes = pid === state.lanesPid ? state.lanes : new Map();
  state.lanesPid = pid;
  state.lanes = new Map(
    threads.map((thread) => {
      const earlier = earlierLanes.get(thread.id);
      const intervals = earlier?.intervals.filter(({ to }) => now - to <= THREADS_SPAN) ?? [];
      if (earlier) {
        const [running, waiting, blocked] = ["running_ns", "gvl_wait_ns", "blocked_ns"].map((key) => thread[key] - earlier.thread[key]);
        intervals.push({ from: earlier.time, to: now, running, waiting, whole: running + waiting + blocked });
      }
      const [running, waiting, whole] = ["running", "waiting", "whole"].map((key) => sum(intervals, (interval) => interval[key]));
      return [thread.id, { thread, time: now, intervals, running, waiting, whole, canvas: earlier?.canvas ?? element("canvas", {}) }];
    }),
  );
}

function showThreads(now) {
  const busiest = [...state.lanes.values()].sort((first, second) => second.running + second.waiting - first.running - first.waiting);
  const lanes = busiest.slice(0, MOST_LANES).sort((first, second) => first.thread.id - second.thread.id);
  const cells = lanes.flatMap(({ thread, canvas, running, waiting, whole }) => [
    element("span", { title: thread.name ?? "" }, element("span", { className: "faint" }, `${thread.id} `), thread.name ?? ""),
    canvas,
    element("span", { className: "number" }, `holds ${formatShare(running, whole)}`),
    element("span", { className: "number faint" }, `waits ${formatShare(waiting, whole)}`),
  ]);
  byId("threads").replaceChildren(...cells);
  for (const { canvas, intervals } of lanes) drawLane(canvas, intervals, now, THREADS_SPAN);
}

async function updateThreads() {
  const { workers } = await read(`threads?worker=${chosenIndex()}`);
  const now = performance.now();
  recordThreads(workers.at(-1), now);
  showThreads(now);
}

function showFailure(error) {
  byId("status").className = "failed";
  byId("status").textContent = `no figures: ${error.message}`;
}

async function repeat(update, interval) {
  if (!state.isPaused && !document.hidden) await update().catch(showFailure);
  setTimeout(repeat, interval, update, interval);
}

const legend = (pairs) => pairs.map(([name, fill]) => [name, colour(fill)]);
showLegend("rate", legend([["served", "teal"], ["failed", "red"]]));
showLegend("latency", legend(LATENCIES));
showLegend("pauses", legend(Object.entries(PAUSE_COLOURS)));
showLegend("threads", legend([["holds it", "teal"], ["waits for it", "amber"], ["blocked", "line"]]));
showLegend("workers", legend([["shared", "blue"], ["private", "amber"]]));
showLegend("heap", legend([...SLOT_COLOURS.map(([name, , fill]) => [name, fill]), ["own pages", "red"], ["empty", "slate"]]));

byId("pause").addEventListener("click", () => {
  state.isPaused = !state.isPaused;
  byId("pause").textContent = state.isPaused ? "Resume" : "Pause";
});
document.addEventListener("change", () => {
  if (state.stats === null) return;
  showChoices(state.stats);
  showHistory();
});
repeat(updateFigures, FIGURES_INTERVAL);
repeat(updateThreads, THREADS_INTERVAL);
