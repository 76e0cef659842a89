// Charts, drawn in percent of their box so that they follow the window's width.
// sections/charts.c makes their data.

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const canvas = (height, shapes) =>
  svg('svg', {height, viewBox: '0 0 100 100', preserveAspectRatio: 'none', 'shape-rendering': 'crispEdges'}, shapes);

const box = (kind, x, y, width, height, tip) =>
  svg('rect', {class: kind, x, y, width, height}, tip && svg('title', {}, tip));

const portion = ({kind, share, label = ''}) => html('div', {class: kind, title: label, style: `width:${100 * share}%`});
const shareBar = share => html('div', {class: 'split'}, portion({kind: 'compute', share: Math.min(share, 1)}));

// A bar and its legend. Without any share it is only the legend.
const portions = parts => html('div', {},
  parts.some(({share}) => share > 0) && html('div', {class: 'split'}, parts.map(portion)),
  html('div', {class: 'row'}, parts.map(({kind, label}) => html('span', {}, html('span', {class: `swatch ${kind}`}), label))));

// Each column is a slice of time. Its kinds of work are stacked, the first at the bottom.
function activityShapes({activity, x, width}) {
  let heights = [];
  const areas = Object.entries(activity).map(([kind, percents]) => {
    heights = percents.map((percent, i) => percent + (heights[i] ?? 0));
    const outline = heights.map(height => `V${100 - height}h${(100 * width) / heights.length}`);
    return svg('path', {class: kind, d: `M${100 * x},100${outline.join('')}V100Z`});
  });
  return [box('idle', 100 * x, 0, 100 * width, 100), ...areas.reverse()];
}

const CHARTS = {
  lanes({lanes, axis}) {
    const labels = html('div', {class: 'axis'}, axis.map(label => html('span', {}, label)));
    if (!lanes[0].label) return html('div', {}, canvas(64, activityShapes(lanes[0])), labels);
    const cells = lanes.flatMap(lane => [
      html('span', {class: lane.marked ? 'bad' : ''}, lane.label),
      canvas(lanes.length > 16 ? 12 : 22, activityShapes(lane)),
    ]);
    return html('div', {class: 'lanes'}, cells, html('span'), labels);
  },

  bars({bars}) {
    const step = 100 / Math.max(bars.length, 24);
    return canvas(48, bars.map(({height, tip}, i) => box('compute', i * step, 100 - 100 * height, 0.8 * step, 100 * height, tip)));
  },
};
