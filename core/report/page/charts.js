// Charts, drawn in percent of their box so that they follow the window's width.

const PARTS = [['compute', 'Compute'], ['exposed', 'Exposed communication'], ['idle', 'Idle']];

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const canvas = (height, shapes) =>
  svg('svg', {height, viewBox: '0 0 100 100', preserveAspectRatio: 'none', 'shape-rendering': 'crispEdges'}, shapes);

const box = (kind, x, y, width, height, tip) =>
  svg('rect', {class: kind, x, y, width, height}, tip && svg('title', {}, tip));

const axis = (...labels) => html('div', {class: 'axis'}, labels.map(label => html('span', {}, label)));
const timeAxis = (from, span) => axis(...[0, 1, 2, 3, 4].map(i => duration(from + (span * i) / 4)));

const portion = (kind, share, title = '') => html('div', {class: kind, title, style: `width:${100 * share}%`});
const shareBar = share => html('div', {class: 'split'}, portion('compute', Math.min(share, 1)));

const splitBar = time => html('div', {class: 'split'}, PARTS.map(([kind, label]) => {
  const share = ratio(time[`${kind}_ns`], time.span_ns);
  return portion(kind, share, `${label} ${percent(share)}`);
}));

const legend = time => html('div', {class: 'row'}, PARTS.map(([kind, label]) =>
  html('span', {}, html('span', {class: `swatch ${kind}`}), label,
    time && html('b', {}, ` ${duration(time[`${kind}_ns`])} (${percent(time[`${kind}_ns`] / time.span_ns)})`))));

// Each column is a slice of time, filled by how the device spent it. It spans x to x + width.
function activityShapes({compute, exposed}, x, width) {
  const step = width / compute.length;
  const area = (kind, heights) => svg('path', {
    class: kind,
    d: `M${x},100${heights.map(height => `V${100 - height}h${step}`).join('')}V100Z`,
  });
  return [box('idle', x, 0, width, 100), area('exposed', compute.map((c, i) => c + exposed[i])), area('compute', compute)];
}

const activityChart = ({activity, time}) =>
  [canvas(64, activityShapes(activity, 0, 100)), timeAxis(time.start_ns, time.span_ns)];

function stepChart({kind, ids, durations_ns: durations, max_ns: longest}) {
  const step = 100 / Math.max(ids.length, 24);
  const bars = durations.map((ns, i) => {
    const height = (100 * ns) / (longest || 1);
    return box('compute', i * step, 100 - height, 0.8 * step, height, `${kind} ${ids[i]}: ${duration(ns)}`);
  });
  return canvas(48, bars);
}

// Each lane is {label, style, start, device}, with `start` on the common clock.
function laneChart(lanes) {
  const from = Math.min(...lanes.map(lane => lane.start));
  const span = Math.max(...lanes.map(lane => lane.start + lane.device.time.span_ns)) - from;
  const cells = lanes.flatMap(({label, style, start, device}) => [
    html('span', {class: style}, label),
    canvas(lanes.length > 16 ? 12 : 22,
      activityShapes(device.activity, (100 * (start - from)) / span, (100 * device.time.span_ns) / span)),
  ]);
  return html('div', {class: 'lanes'}, cells, html('span'), timeAxis(0, span));
}
