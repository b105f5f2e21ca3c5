// Draws api/status every two seconds. Names and errors are users' text, so they enter the page only as text nodes.

const REFRESH_MS = 2000;
const LATE_MS = 60_000;
const TIMELINE_SPANS_MS = [20e3, 60e3, 300e3, 1200e3, 3600e3];
const OUTCOMES = ["running", "success", "skipped", "cancelled", "failed"];
const MAX_LANES = 6;
const MAX_SLOT_MARKS = 8;
const CARD = { width: 272, height: 56, gapX: 48, gapY: 10 };

/** `spec` is a tag and its classes, such as "div.pill.good". False and empty children are left out. */
function element(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat().filter((child) => child || child === 0);
const fill = (id, ...children) => document.getElementById(id).replaceChildren(...present(children));
const titled = (title, node) => Object.assign(node, { title });
const sentence = (...parts) => present(parts).join(" · ");
const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
const percent = (part, whole) => `${whole ? Math.min(100, Math.floor((100 * part) / whole)) : 0}%`;
const pill = (tone, text) => element(`span.pill.${tone}`, text);
const errorLine = (text) => text && element("div.error", text);

function styled(style, node) {
  Object.assign(node.style, style);
  return node;
}

function span(ms) {
  const units = [["d", 864e5], ["h", 36e5], ["min", 6e4], ["s", 1e3]];
  const [unit, size] = units.find(([, length]) => ms >= (length > 1e3 ? 2 * length : length)) ?? ["ms", 1];
  return `${Math.max(0, Math.round(ms / size))} ${unit}`;
}

function bytes(size) {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  return `${Number((size / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

function heading(title, list, aside) {
  const cut = list.shown.length < list.total && `showing ${list.shown.length} of ${list.total.toLocaleString()}`;
  return element("div.spread.heading", element("h2", title), element("span.dim", cut, aside));
}

function meter(tone, part, whole) {
  return element(`div.meter.${tone}`, styled({ width: percent(part, whole) }, element("div")));
}

function table(columns, rows) {
  const row = (tag, cells) => element("tr", cells.map((cell) => element(tag, cell)));
  return element("table", row("th", columns), rows.map((cells) => row("td", cells)));
}

// Pools

function timeline(runs, now, spanMs) {
  const laneEnds = [];
  const placed = runs.sort((a, b) => a.start - b.start).map((run) => {
    const free = laneEnds.findIndex((end) => end <= run.start);
    const lane = free >= 0 ? free : Math.min(laneEnds.length, MAX_LANES - 1);
    laneEnds[lane] = run.end ?? now;
    return { run, lane };
  });
  const height = 84 / Math.max(laneEnds.length, 2);
  const top = (100 - height * laneEnds.length) / 2;
  const bars = placed.map(({ run, lane }) => {
    const end = run.end ?? now;
    const style = {
      right: `${(100 * (now - end)) / spanMs}%`,
      width: `${(100 * (end - run.start)) / spanMs}%`,
      top: `${top + lane * height}%`,
      height: `${height}%`,
    };
    const title = sentence(run.what, run.outcome, span(end - run.start));
    return titled(title, styled(style, element(`div.${run.outcome}`)));
  });
  return element("div.timeline", bars);
}

function poolRow(pool, runs, now, spanMs) {
  const marks = Array.from({ length: pool.limit > MAX_SLOT_MARKS ? 0 : pool.limit }, (_, slot) =>
    element(slot < pool.used_slots ? "i.busy" : "i"));
  const load = sentence(
    pool.limit > 0 && `${pool.used_slots} of ${count(pool.limit, "slot")}`,
    pool.queued > 0 && `${pool.queued.toLocaleString()} waiting, up to ${span(pool.oldest_wait_ms)}`,
  );
  const name = titled(sentence(pool.name, pool.peak_hours && `peak ${pool.peak_hours}`), element("span.name", pool.name));
  const slots = pool.limit === 0 ? pill("warn", "held") : element("span.slots", marks);
  return element("div.pool",
    element("div", element("div.spread", name, slots), element("div.dim", load)),
    timeline(runs.filter((run) => run.pool === pool.key), now, spanMs));
}

function drawPools({ pools, runs, now }) {
  // Zoom in until the latest runs can be told apart.
  const starts = runs.map((run) => run.start).sort((a, b) => b - a);
  const wanted = now - (starts.slice(0, 100).at(-1) ?? now);
  const spanMs = TIMELINE_SPANS_MS.find((length) => length >= wanted) ?? TIMELINE_SPANS_MS.at(-1);
  const visible = runs.filter((run) => (run.end ?? now) >= now - spanMs);
  const ticks = [1, 0.75, 0.5, 0.25].map((part) => `${span(part * spanMs)} ago`).concat("now");
  fill("pools",
    heading("Execution pools", pools, element("span.legend", OUTCOMES.map((name) => element(`span.${name}`, name)))),
    pools.shown.map((pool) => poolRow(pool, visible, now, spanMs)),
    element("div.pool", element("div"), element("div.spread.dim", ticks.map((tick) => element("span", tick)))));
}

// Views

function viewState(view) {
  if (view.error) return ["bad", "failing"];
  if (view.status === "Running") return ["busy", view.progress ? percent(view.progress, 1) : "running"];
  if (view.status === "Disabled") return ["idle", "stopped"];
  if (view.status === "Unscheduled") return ["idle", "unscheduled"];
  if (view.staleness_ms > LATE_MS) return ["warn", `${span(view.staleness_ms)} late`];
  if (view.status === "Queued") return ["busy", "queued"];
  if (view.status !== "Scheduled") return ["warn", "waiting"];
  return view.last_success === null ? ["idle", "empty"] : ["good", "fresh"];
}

function viewCard(view, now) {
  const [tone, state] = viewState(view);
  const age = view.lag_ms > 0 ? `${span(view.lag_ms)} behind` : view.last_success !== null && `${span(now - view.last_success)} old`;
  const card = element(`div.view.${tone}`,
    element("div.spread", element("span.name", view.name), element("span.state", state)),
    element("div.dim", sentence(age, view.method, view.trigger.toLowerCase() || "on request", view.pool)));
  return titled(sentence(view.full_name, view.waiting_for, view.method_reason, view.error), card);
}

/** Puts each view one column right of its parents, on the first free row that is not above its first parent's. */
function layOut(views, parentsOf) {
  const places = new Map();
  const nextRow = [];
  const place = (view) => {
    if (places.has(view)) return places.get(view);
    places.set(view, { column: 0, row: 0 });
    const parents = parentsOf(view).map(place);
    const column = Math.max(-1, ...parents.map((parent) => parent.column)) + 1;
    const row = Math.max(nextRow[column] ?? 0, parents.length ? Math.min(...parents.map((p) => p.row)) : 0);
    nextRow[column] = row + 1;
    const x = column * (CARD.width + CARD.gapX);
    return places.set(view, { column, row, x, y: row * (CARD.height + CARD.gapY) }).get(view);
  };
  // Siblings go together, so that their edges cross less.
  const family = (view) => parentsOf(view)[0].full_name;
  views.filter((view) => parentsOf(view).length).sort((a, b) => family(a).localeCompare(family(b))).forEach(place);
  return places;
}

function drawViews({ views, now }) {
  const sorted = views.shown.toSorted((a, b) => a.full_name.localeCompare(b.full_name));
  const byKey = new Map(sorted.map((view) => [view.key, view]));
  const parentsOf = (view) => present(view.parents.map((key) => byKey.get(key)));
  const places = layOut(sorted, parentsOf);

  const svg = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const edges = svg("svg");
  const graph = element("div.graph", edges);
  let height = 0;
  for (const [view, { x, y }] of places) {
    graph.append(styled({ left: `${x}px`, top: `${y}px` }, viewCard(view, now)));
    height = Math.max(height, y + CARD.height + CARD.gapY);
    for (const parent of parentsOf(view)) {
      const from = places.get(parent);
      const [startY, endY, bendX] = [from.y + CARD.height / 2, y + CARD.height / 2, x - CARD.gapX / 2];
      const edge = edges.appendChild(svg("path"));
      edge.setAttribute("d", `M${from.x + CARD.width} ${startY}H${x - CARD.gapX}C${bendX} ${startY} ${bendX} ${endY} ${x} ${endY}`);
      edge.classList.toggle("bad", Boolean(parent.error));
    }
  }
  fill("views",
    heading("Materialized views", views),
    views.total === 0 && element("div.dim", "None yet. CREATE MATERIALIZED VIEW makes one."),
    styled({ height: `${height}px` }, graph),
    element("div.loose", sorted.filter((view) => !places.has(view)).map((view) => viewCard(view, now))),
    element("div.problems", sorted.map((view) => errorLine(view.error && `${view.full_name}: ${view.error}`))));
}

// Warm-up, caches and lookups

function lagPill(ms) {
  return ms === 0 ? pill("good", "up to date") : pill(ms > LATE_MS ? "bad" : "busy", `${span(ms)} behind`);
}

function jobRow(job) {
  const tones = { PENDING: "idle", RUNNING: "busy", FINISHED: "good", FAILED: "bad", CANCELLED: "idle" };
  const follows = job.is_live && job.lag_ms !== null;
  const note = job.state === "CANCELLED" ? element("div.dim", job.error) : errorLine(job.error);
  const progress = job.all_files > 0 && `${job.finished_files} of ${count(job.all_files, "file")}`;
  return [
    job.id,
    [element("b", job.source && `${job.source} → `, job.target), element("div.dim", job.mode.toLowerCase()), note],
    follows ? lagPill(job.lag_ms) : pill(tones[job.state], job.state.toLowerCase()),
    follows ? `${bytes(job.last_hour_bytes)} in 1 h` : progress,
    [bytes(job.pending_bytes), errorLine(job.skipped_bytes > 0 && `${bytes(job.skipped_bytes)} did not fit`)],
  ];
}

function drawJobs({ jobs }) {
  fill("jobs", heading("Warm-up jobs", jobs), jobs.total === 0
    ? element("div.dim", "None yet. WARM UP COMPUTE GROUP starts one.")
    : table(["Job", "Groups", "State", "Warmed", "Pending"], jobs.shown.map(jobRow)));
}

function cacheRow(group, liveNodes) {
  const title = (aside) => element("div.spread", element("span.name", group.name), element("span.dim", aside));
  if (group.active) return element("div.cache", title(`virtual: ${group.active} active, ${group.standby} standby`));
  // The size is each process's cap, and the cached bytes are their sum.
  const capacity = group.size_bytes * Math.max(liveNodes, 1);
  const read = group.hit_bytes + group.miss_bytes;
  return element("div.cache",
    title(liveNodes ? count(liveNodes, "node") : "no live node"),
    element("div.meters",
      element("div.dim", meter("ember", group.cached_bytes, capacity), `${bytes(group.cached_bytes)} of ${bytes(capacity)}`),
      element("div.dim", meter("good", group.hit_bytes, read),
        read ? `${percent(group.hit_bytes, read)} hits of ${bytes(read)} read` : "nothing read yet")),
    errorLine(group.error));
}

function drawCaches({ groups, live_nodes_by_group }) {
  const liveNodes = new Map(Object.entries(live_nodes_by_group));
  fill("caches", heading("Caches", groups), groups.shown.map((group) => cacheRow(group, liveNodes.get(group.key) ?? 0)));
}

function drawTasks({ tasks, now }) {
  const rows = tasks.shown.map((task) => [
    [element("b", task.name), errorLine(task.error)],
    task.schedule.toLowerCase(),
    sentence(task.status, task.waiting_for),
    task.last_success !== null && `${span(now - task.last_success)} ago`,
  ]);
  fill("tasks", tasks.total > 0 && [heading("Tasks", tasks), table(["Task", "Schedule", "State", "Last success"], rows)]);
}

function drawLookups({ lookups }) {
  const rows = lookups.shown.map((index) => [
    [element("b", index.name), errorLine(index.error)],
    lagPill(index.lag_ms),
    bytes(index.disk_bytes),
    index.probes.toLocaleString(),
    index.probes > 0 && percent(index.hits, index.probes),
  ]);
  fill("lookups", lookups.total > 0 && [
    heading("Lookup indexes", lookups),
    table(["Table", "State", "On disk", "Probes", "Found"], rows),
  ]);
}

function drawHealth(status) {
  const liveJobs = status.jobs.shown.filter((job) => job.is_live);
  const warn = (tone, list, noun, what) => list.length > 0 && pill(tone, `${count(list.length, noun)} ${what}`);
  const problems = present([
    status.store_error && pill("bad", status.store_error),
    status.failing_views > 0 && pill("bad", `${count(status.failing_views, "view")} failing`),
    warn("bad", status.tasks.shown.filter((task) => task.error), "task", "failing"),
    warn("bad", liveJobs.filter((job) => job.error), "job", "failing"),
    warn("bad", status.groups.shown.filter((group) => group.error), "cache", "failing"),
    warn("bad", status.lookups.shown.filter((index) => index.error), "lookup table", "failing"),
    warn("warn", status.views.shown.filter((view) => !view.error && view.staleness_ms > LATE_MS), "view", "late"),
    warn("warn", liveJobs.filter((job) => job.lag_ms > LATE_MS), "job", "behind"),
    status.not_ready && pill("busy", status.not_ready),
  ]);
  fill("health", problems.length ? problems : pill("good", "All is well"));
  const alive = Object.values(status.nodes).filter(Boolean).length;
  fill("about", sentence(status.node, count(alive, "live node"), `v${status.version}`, new Date(status.now).toLocaleTimeString()));
}

async function refresh() {
  const main = document.querySelector("main");
  try {
    const response = await fetch("api/status", { signal: AbortSignal.timeout(30_000) });
    if (!response.ok) throw new Error(await response.text());
    const status = await response.json();
    for (const draw of [drawHealth, drawPools, drawViews, drawTasks, drawJobs, drawCaches, drawLookups]) draw(status);
    main.classList.remove("stale");
  } catch (error) {
    fill("health", pill("bad", `No answer from Stoker: ${error.message}`));
    main.classList.add("stale");
  }
  setTimeout(refresh, REFRESH_MS);
}

refresh();
