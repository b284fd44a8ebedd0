"use strict";
// Names are users' text. They only ever become text nodes and attribute values.
const report = JSON.parse(document.getElementById("data").textContent);
const palette = ["#6ba5f2", "#f2ad5c", "#6cc79a", "#e6839b", "#b095e8", "#5fc4d4", "#d4c254", "#c99877"];
const timeColor = "var(--time)", intervalColor = "var(--interval)", restColor = "var(--rest)";

function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children.flat(2).filter((child) => child || child === 0));
    return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const row = (...cards) => html("div", {class: "row"}, ...cards);
const card = (kind, title, ...body) => html("div", {class: "card " + kind}, html("h3", {}, title), ...body);
const faint = (text) => html("small", {}, text);
const swatch = (color) => html("span", {class: "swatch", style: "background:" + color});
const legend = (items) => html("div", {class: "legend"}, items.map((item) => html("span", {}, item.color && swatch(item.color), item.name)));

// ---- Numbers ----

const nanoseconds = new Map([["ns", 1], ["us", 1e3], ["µs", 1e3], ["ms", 1e6], ["s", 1e9]]);
const ladders = new Map([["ns", [1000, "ns", "µs", "ms", "s"]], ["bytes", [1024, "B", "KiB", "MiB", "GiB"]], ["Hz", [1000, "Hz", "kHz", "MHz", "GHz"]]]);
const formats = [{maximumFractionDigits: 0}, {maximumSignificantDigits: 3}, {minimumSignificantDigits: 3, maximumSignificantDigits: 3}]
    .map((options) => new Intl.NumberFormat("en-US", options));
const digits = (value, keepsZeros) => formats[Math.abs(value) >= 100 || value === 0 ? 0 : keepsZeros ? 2 : 1].format(value);

function quantity(value, unit = "", keepsZeros = true) {
    if (value === null || value === undefined) return "–";
    if (nanoseconds.has(unit)) [value, unit] = [value * nanoseconds.get(unit), "ns"];
    if (unit === "percent") return digits(value, keepsZeros) + "%";
    if (!ladders.has(unit)) return /^(W|J|V|°C|.*\/s)$/.test(unit) ? digits(value, keepsZeros) + " " + unit : digits(value);
    const [factor, ...units] = ladders.get(unit);
    let step = 0;
    for (; step < 3 && Math.abs(value) >= factor - 0.5; ++step) value /= factor;
    return digits(value, keepsZeros && step > 0) + " " + units[step];
}

const counted = (count, noun) => `${quantity(count)} ${noun}${count === 1 ? "" : "s"}`;
const statusesOf = (measure) => Object.entries(measure.status).map(([name, count]) => `${quantity(count)} ${name}`).join(", ");

// A statistic, or why there is none.
function statistic(measure, field, unit) {
    const statuses = statusesOf(measure);
    if (measure.count === 0) return html("span", {class: "status", title: statuses}, (field === "median" && Object.keys(measure.status).join(", ")) || "–");
    return [field === "median" && statuses && html("span", {class: "status", title: "Left out: " + statuses}, "* "), quantity(measure[field], unit)];
}

// ---- Plots ----

const tip = document.getElementById("tip");
function withTip(node, textAt) {
    node.onpointermove = (event) => {
        tip.textContent = textAt(event.clientX - node.getBoundingClientRect().left) ?? "";
        tip.hidden = !tip.textContent;
        tip.style.left = Math.max(4, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)) + "px";
        tip.style.top = Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4) + "px";
    };
    node.onpointerleave = () => (tip.hidden = true);
    return node;
}

// Drawn at its real width, so that text keeps its size on a narrow screen.
const drawings = new Map();
function drawing(height, label, draw) {
    const node = svg("svg", {height, role: "img", "aria-label": label});
    drawings.set(node, draw);
    return node;
}
function redraw() {
    for (const node of drawings.keys()) if (!node.isConnected) drawings.delete(node);
    for (const [node, width] of [...drawings.keys()].map((node) => [node, node.clientWidth]))
        if (width > 0) node.replaceChildren(...drawings.get(node)(width, node));
}

function roundStep(range, unit) {
    const base = unit === "bytes" ? 2 : 10, power = base ** Math.floor(Math.log(range / 5) / Math.log(base));
    return power * (base === 2 ? [1, 2] : [1, 2, 5, 10]).find((factor) => range / (power * factor) <= 5.001);
}

// The axes of a plot over a stream's frames.
function axes(stream, width, height, bottom, top, unit) {
    const left = 62, count = stream.first_frames.length, slot = (width - left - 4) / count;
    const x = (i) => left + (i + 0.5) * slot;
    const y = (value) => 20 + (height - 40) * (1 - (Math.min(value, top) - bottom) / (top - bottom));
    const nodes = [], step = roundStep(top - bottom, unit);
    for (let i = Math.ceil(bottom / step); i * step <= top; ++i) {
        nodes.push(svg("path", {d: `M${left} ${y(i * step)}H${width}`, stroke: "var(--line)"}),
            svg("text", {x: left - 6, y: y(i * step) + 4, "text-anchor": "end"}, i ? quantity(i * step, unit, false) : "0"));
    }
    const noun = stream.kind === "sampler" ? "sample " : "frame ";
    for (let i = 0; i < count && (i === 0 || x(i) < width - 30); i += Math.ceil(110 / slot))
        nodes.push(svg("text", {x: x(i), y: height - 4, "text-anchor": "middle"}, (i ? "" : noun) + stream.first_frames[i]));
    const indexAt = (offset) => Math.max(0, Math.min(count - 1, Math.floor((offset - left) / slot)));
    const framesAt = (i) => noun + stream.first_frames[i] +
        (stream.frame_counts[i] > 1 ? " to " + (i + 1 < count ? stream.first_frames[i + 1] - 1 : stream.last_frame) : "");
    return {x, y, slot, nodes, indexAt, framesAt};
}

function valueAt(stream, line, i, unit) {
    const {plot} = line, status = plot.status?.[i];
    if (plot.max[i] === null) return `${line.name}: ${status ?? "none"}`;
    if (!plot.mean) return `${line.name}: ${quantity(plot.max[i], unit)}`;
    return `${line.name}: mean ${quantity(plot.mean[i], unit)}, worst ${quantity(plot.max[i], unit)} at ` +
        (stream.first_frames[i] + plot.max_at[i]) + (status ? `, some ${status}` : "");
}

// Values far above the rest are marked at the top, with the largest labelled, and do not flatten the plot.
function spikeMarks(lines, top, {x}, width, unit) {
    const spikes = lines.flatMap((line) => line.plot.max.map((value, i) => ({value, at: x(i)}))).filter((spike) => spike.value > top);
    const labelled = [];
    return spikes.sort((a, b) => b.value - a.value).flatMap(({value, at}) => {
        const mark = svg("path", {class: "spike", d: `M${at} 14l4 7h-8z`, fill: "var(--alarm)"});
        if (labelled.length >= 6 || labelled.some((other) => Math.abs(other - at) < 76)) return [mark];
        labelled.push(at);
        return [mark, svg("text", {x: Math.min(at, width - 26), y: 10, "text-anchor": "middle", style: "fill:var(--alarm)"}, quantity(value, unit))];
    });
}

// Each line is {name, color, plot, measure}.
function timePlot(stream, lines, unit, height) {
    const highest = Math.max(...lines.map((line) => line.measure.max));
    const top = Math.min(highest, 2.5 * Math.max(...lines.map((line) => line.measure.p95)) || highest);
    const bottom = Math.min(0, ...lines.map((line) => line.measure.min)), ceiling = top > 0 ? top * 1.05 : bottom < 0 ? 0 : 1;
    const picture = drawing(height, lines.map((line) => line.name).join(" and ") + " over time", (width, node) => {
        const frame = axes(stream, width, height, bottom, ceiling, unit), {x, y, slot} = frame;
        withTip(node, (offset) => [frame.framesAt(frame.indexAt(offset)), ...lines.map((line) => valueAt(stream, line, frame.indexAt(offset), unit))].join("\n"));
        const shapes = lines.flatMap(({plot, color}) => {
            const middle = plot.mean ?? plot.max;
            const trace = middle.map((value, i) => value === null ? "" : `${(middle[i - 1] ?? null) === null ? "M" : "L"}${x(i)} ${y(value)}h0`);
            const band = plot.min?.map((value, i) => value === null ? "" : `M${x(i)} ${y(value)}V${y(plot.max[i])}`) ?? [];
            return [svg("path", {d: band.join(""), stroke: color, "stroke-width": Math.max(slot, 1.2), opacity: 0.35}),
                svg("path", {class: "trace", d: trace.join(""), stroke: color, fill: "none", "stroke-width": 1.6, "stroke-linejoin": "round", "stroke-linecap": "round"})];
        });
        return [...frame.nodes, ...shapes, ...spikeMarks(lines, ceiling, frame, width, unit)];
    });
    const notes = lines.filter((line) => statusesOf(line.measure)).map((line) => ({name: "left out: " + statusesOf(line.measure)}));
    if (stream.frame_counts[0] > 1) notes.push({name: `mean and range of each ${counted(stream.frame_counts[0], stream.kind === "sampler" ? "sample" : "frame")}`});
    return [picture, legend([...(lines.length > 1 ? lines : []), ...notes])];
}

function histogram({name, color, plot, measure}, height) {
    const {min, max, counts, above} = plot.histogram, most = Math.max(...counts), floor = height - 18;
    const edge = (i) => min + ((max - min) * i) / counts.length;
    return drawing(height, "Distribution of " + name, (width, node) => {
        const slot = width / counts.length;
        withTip(node, (offset) => {
            const i = Math.max(0, Math.min(counts.length - 1, Math.floor(offset / slot)));
            return `${name}, ${quantity(edge(i), "ns")} to ${quantity(edge(i + 1), "ns")}: ${counted(counts[i], "frame")}`;
        });
        const bars = counts.map((count, i) => {
            const size = count && Math.max(2, ((floor - 18) * count) / most);
            return svg("rect", {x: i * slot, y: floor - size, width: Math.max(1, slot - 1), height: size, fill: color, opacity: 0.8});
        });
        const at = (value) => Math.max(1, Math.min(width - 1, (width * (value - min)) / (max - min) || 0));
        const marks = ["median", "p95"].filter((field) => field === "median" || at(measure.p95) - at(measure.median) > 62).flatMap((field) => [
            svg("path", {d: `M${at(measure[field])} 14V${floor}`, stroke: "var(--text)", "stroke-dasharray": "2 3"}),
            svg("text", {x: Math.max(22, Math.min(width - 22, at(measure[field]))), y: 10, "text-anchor": "middle"}, field)]);
        return [svg("path", {d: `M0 ${floor}H${width}`, stroke: "var(--line)"}), ...bars, ...marks, svg("text", {y: height - 4}, quantity(min, "ns")),
            svg("text", {x: width, y: height - 4, "text-anchor": "end"}, quantity(max, "ns") + (above ? `, and ${quantity(above)} longer` : ""))];
    });
}

// Each part's time per frame, piled up.
function stackPlot(stream, parts, height) {
    const perFrame = ({plot}, i) => plot.mean ? (plot.mean[i] * plot.count[i]) / stream.frame_counts[i] : plot.max[i] ?? 0;
    const totals = stream.first_frames.map((_, i) => parts.reduce((sum, part) => sum + perFrame(part, i), 0));
    const sorted = [...totals].sort((a, b) => a - b);
    const top = 1.05 * Math.min(sorted.at(-1), 2.5 * sorted[Math.floor(0.95 * (sorted.length - 1))] || Infinity) || 1;
    return [drawing(height, "Time by scope", (width, node) => {
        const frame = axes(stream, width, height, 0, top, "ns"), {x, y, slot} = frame, levels = totals.map(() => 0);
        withTip(node, (offset) => [frame.framesAt(frame.indexAt(offset)), ...parts.map((part) => valueAt(stream, part, frame.indexAt(offset), "ns")).reverse()].join("\n"));
        const layers = parts.map((part) => svg("path", {fill: part.color, "shape-rendering": "crispEdges",
            d: levels.map((level, i) => `M${x(i) - slot / 2} ${y(level)}h${slot}V${y((levels[i] += perFrame(part, i)))}h${-slot}z`).join("")}));
        return [...frame.nodes, ...layers, ...spikeMarks([{plot: {max: totals}}], top, frame, width, "ns")];
    }), legend(parts)];
}

// ---- Scopes ----

function linkScopes(stream) {
    const ancestors = [];
    for (const scope of stream.scopes) {
        const parent = ancestors[scope.depth - 1];
        Object.assign(scope, {parent, children: [], color: restColor, measure: scope.values[stream.time_metric]});
        scope.path = scope.depth > 1 ? parent.path + " / " + scope.name : scope.name;
        parent?.children.push(scope);
        ancestors[scope.depth] = scope;
    }
}

// The scopes that best divide up the frame: one that takes much of it gives way to its children.
function chooseParts(root) {
    const timed = (scopes) => scopes.filter((scope) => scope.plot).sort((a, b) => b.mean_time - a.mean_time);
    const timeOf = (scopes) => scopes.reduce((sum, scope) => sum + scope.mean_time, 0);
    let parts = timed(root.children);
    for (;;) {
        const large = parts.find((part) => part.mean_time > 0.3 * timeOf(parts) && timeOf(timed(part.children).slice(0, palette.length)) > 0.8 * part.mean_time);
        if (!large) break;
        parts = timed([...parts.filter((part) => part !== large), ...large.children]);
    }
    return parts.slice(0, palette.length);
}

function icicle(root, choose) {
    const boxes = [];
    let rows = 1;
    const childTime = (scope) => scope.children.reduce((sum, child) => sum + child.mean_time, 0);
    (function place(scope, left, width) {
        if (width < 0.1 || scope.depth > 7) return;
        rows = Math.max(rows, scope.depth + 1);
        const time = quantity(scope.mean_time, "ns"), background = scope.color === restColor ? "#b4bbc6" : scope.color;
        const box = html("div", {style: `left:${left}%;width:${width}%;top:${scope.depth * 24}px;background:${background}`}, width > 2 && `${scope.name} · ${scope.measure.count ? time : "not timed"}`);
        box.onclick = () => choose(scope);
        boxes.push(withTip(box, () => `${scope.path}\n${scope.measure.count ? time + " a frame, on average" : statusesOf(scope.measure)}`));
        // Work that overlaps adds up to more than its parent.
        const scale = width / Math.max(scope.mean_time, childTime(scope)) || 0;
        for (const child of scope.children) {
            place(child, left, child.mean_time * scale);
            left += child.mean_time * scale;
        }
    })(root, 0, 100);
    return html("div", {class: "icicle", style: `height:${rows * 24}px`}, boxes);
}

// Each column is {title, cell, key}. A click on a title sorts by its key, and one with no key brings the first order back.
function table(items, columns, onRow = () => {}) {
    const rows = new Map(items.map((item) => {
        const line = html("tr", {}, columns.map((column) => html("td", column.isText ? {class: "name"} : {}, column.cell(item))));
        onRow(line, item);
        return [item, line];
    }));
    const body = html("tbody", {}, [...rows.values()]);
    const heads = columns.map((column) => {
        const head = html("th", {class: column.isText ? "name" : "", title: column.hint ?? ""}, html("button", {}, column.title));
        head.onclick = () => {
            for (const other of heads) other.removeAttribute("aria-sort");
            if (column.key) head.setAttribute("aria-sort", "descending");
            const key = (item) => column.key?.(item) ?? -Number.MAX_VALUE;
            body.append(...[...items].sort((a, b) => key(b) - key(a)).map((item) => rows.get(item)));
        };
        return head;
    });
    return html("div", {class: "scroll"}, html("table", {}, html("thead", {}, html("tr", {}, heads)), body));
}

const nameColumn = {title: "scope", isText: true, cell: (scope) =>
    html("span", {title: scope.path, style: `padding-left:${14 * Math.min(scope.depth, 12)}px`}, swatch(scope.color), scope.name)};
const statisticColumns = (measureOf, unitOf) => ["median", "mean", "min", "p95", "p99", "max"].map((field) =>
    ({title: field, key: (item) => measureOf(item)[field], cell: (item) => statistic(measureOf(item), field, unitOf(item))}));

function scopeSection(stream) {
    const [root] = stream.scopes, rows = new Map(), detail = row();
    const parts = chooseParts(root);
    const paint = (scope, color) => { scope.color = color; scope.children.forEach((child) => paint(child, color)); };
    const inOrder = stream.scopes.filter((scope) => parts.includes(scope));
    inOrder.forEach((part, i) => paint(part, palette[i]));

    function choose(scope) {
        for (const [other, line] of rows) line.classList.toggle("chosen", other === scope);
        const line = {...scope, color: timeColor};
        const why = scope.measure.count ? "Only the costliest scopes have plots." : "Not timed: " + statusesOf(scope.measure);
        detail.replaceChildren(...(scope.plot
            ? [card("wide", scope.path, timePlot(stream, [line], "ns", 150)), card("", "Its distribution", histogram(line, 150))]
            : [card("", scope.path, faint(why))]));
        if (detail.isConnected) redraw();
    }

    const share = (scope) => scope.measure.count && root.mean_time ? (100 * scope.mean_time) / root.mean_time : null;
    const columns = [nameColumn, ...statisticColumns((scope) => scope.measure, () => "ns"),
        {title: "share of frame", key: share, cell: (scope) => [quantity(share(scope), "percent"),
            html("span", {class: "bar"}, html("i", {style: `width:${share(scope) ?? 0}%;background:${scope.color}`}))]},
        {title: "frames", hint: "The frames that have it", key: (scope) => scope.frames, cell: (scope) => quantity(scope.frames)},
        {title: "calls", hint: "In a frame that has it, on average", key: (scope) => scope.calls, cell: (scope) => quantity(scope.calls)}];
    if (new Set(stream.scopes.map((scope) => scope.queue).filter(Boolean)).size > 1)
        columns.push({title: "queue", isText: true, cell: (scope) => scope.queue ?? ""});
    const scopes = table(stream.scopes, columns, (line, scope) => {
        rows.set(scope, line);
        line.tabIndex = 0;
        line.onclick = line.onfocus = () => choose(scope);
    });
    if (parts.length) choose(parts[0]);
    const limit = stream.scope_count > stream.scopes.length ? `The costliest ${stream.scopes.length} of ${counted(stream.scope_count, "scope")}. ` : "";
    return [parts.length > 0 && row(card("", ["Where the time goes ", faint("mean per frame")], icicle(root, choose),
            stackPlot(stream, inOrder.map((part) => ({...part, name: part.path})), 170))),
        row(card("", ["Scopes ", faint(`${stream.time_metric}, each frame's total. ${limit}Choose a row to plot it.`)], scopes)), detail];
}

function metricSection(stream) {
    const others = stream.metrics.filter((metric) => metric.name !== stream.time_metric);
    const isZero = (metric) => stream.scopes.every((scope) => scope.values[metric.name].min === 0 && scope.values[metric.name].max === 0);
    const zeros = others.filter(isZero).map((metric) => metric.name);
    const columns = others.filter((metric) => !isZero(metric)).map((metric) => ({title: metric.name.replace(/^pipeline\./, ""), hint: metric.description,
        key: (scope) => scope.values[metric.name].median, cell: (scope) => statistic(scope.values[metric.name], "median", metric.unit)}));
    return others.length > 0 && row(card("", ["Metrics ", faint("median per frame")], table(stream.scopes, [nameColumn, ...columns]),
        zeros.length > 0 && html("p", {class: "faint"}, "Always 0: " + zeros.join(", "))));
}

// ---- Streams ----

function worstFrames(stream, title, frames, timeName) {
    const culprit = (frame) => frame.scope ? [faint(quantity(frame.scope_ns, "ns") + " "), frame.scope.slice(1).join(" / ")] : "";
    const columns = [{title: "frame", cell: (frame) => String(frame.frame)},
        {title: timeName, key: (frame) => frame.time_ns, cell: (frame) => quantity(frame.time_ns, "ns")},
        {title: "interval", key: (frame) => frame.interval_ns, cell: (frame) => quantity(frame.interval_ns, "ns")}];
    if (stream.scopes.length > 1) columns.push({title: "furthest over its usual time", isText: true, cell: culprit});
    return frames.length > 0 && card("half", title, table(frames, columns));
}

function sessionBody(stream) {
    linkScopes(stream);
    const [root] = stream.scopes, {interval, busy, span} = stream.frame_times;
    const timeName = stream.time_metric === "gpu.duration" ? "GPU time" : stream.time_metric ?? "time";
    const figure = (title, value, remark) => html("div", {class: "card figure"}, faint(title), html("b", {}, value), faint(remark));
    const tail = (measure) => measure.count ? `p99 ${quantity(measure.p99, "ns")} · max ${quantity(measure.max, "ns")}` : statusesOf(measure);
    const lines = [{name: "frame interval", color: intervalColor, plot: interval.plot, measure: interval},
        {name: timeName, color: timeColor, plot: root.plot, measure: root.measure}].filter((line) => line.plot);
    return [
        row(root.measure && figure(timeName + ", median", statistic(root.measure, "median", "ns"), tail(root.measure)),
            interval.count > 0 && figure("Frame interval, median", quantity(interval.median, "ns"), tail(interval)),
            interval.mean > 0 && figure("Frame rate", digits(1e9 / interval.mean, true) + " fps", `${digits(1e9 / interval.p99, true)} fps at p99`),
            busy.count > 0 && figure("GPU busy, median", quantity(busy.median, "ns"), `in a span of ${quantity(span.median, "ns")}`)),
        lines.length > 0 && row(card("wide", "Frame time", timePlot(stream, lines, "ns", 210)),
            card("", "Distribution", [...lines].reverse().map((line) => histogram(line, 210 / lines.length)), legend(lines))),
        root.measure && stream.scopes.length > 1 && scopeSection(stream),
        row(worstFrames(stream, "Worst frames by " + timeName, stream.worst_frames, timeName),
            worstFrames(stream, "Longest intervals", stream.worst_intervals, timeName)),
        metricSection(stream)];
}

function samplerBody(stream) {
    const measureOf = (metric) => stream.scopes[0].values[metric.name];
    const name = {title: "metric", isText: true, cell: (metric) => html("span", {title: metric.description}, metric.name)};
    return [row(card("", "Sampled metrics", table(stream.metrics, [name, ...statisticColumns(measureOf, (metric) => metric.unit)]))),
        row(stream.metrics.filter((metric) => metric.plot).map((metric) =>
            card("half", metric.name, timePlot(stream, [{...metric, color: timeColor, measure: measureOf(metric)}], metric.unit, 130))))];
}

function streamSection(stream, index) {
    const isSampler = stream.kind === "sampler";
    const title = html("h2", {}, stream.title, " ", faint(`${counted(stream.frames, isSampler ? "sample" : "frame")} · process ${stream.process_id}`));
    const section = html("details", {}, html("summary", {}, title), isSampler ? samplerBody(stream) : sessionBody(stream));
    // A helper context starts folded.
    section.open = index === 0 || isSampler || stream.frames > report.streams[0].frames / 10;
    section.ontoggle = redraw;
    return section;
}

const {properties} = report, started = new Date(properties.start_unix_ns / 1e6);
document.title = `${properties.program || report.capture} · gpumetrics`;
fill(document.querySelector("main"), {}, [
    html("h1", {}, properties.program || report.capture),
    html("p", {class: "faint"}, [report.capture, !isNaN(started) && started.toLocaleString(), properties.processor].filter(Boolean).join(" · ")),
    report.warnings.map((warning) => html("p", {class: "warning"}, warning)),
    report.streams.map(streamSection),
    html("details", {}, html("summary", {}, html("h2", {}, "Properties")),
        html("dl", {class: "card"}, Object.entries(properties).map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)])))]);
redraw();
addEventListener("resize", redraw);
