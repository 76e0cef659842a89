// Charts, drawn in percent of their box so that they follow the window's width.
// sections/charts.c makes their data.

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const canvas = (height, shapes) =>
  svg('svg', {height, viewBox: '0 0 100 100', preserveAspectRatio: 'none', 'shape-rendering': 'crispEdges'}, shapes);

// An area between two axes. Each tick has a label, and its place as a share of the axis.
function plot({x, y, caption, height, width}, ...content) {
  const ticks = (list, side) => list.map(({place, label}) => html('span', {style: `${side}:${100 * place}%`}, label));
  const longest = Math.max(...y.map(({label}) => label.length));
  return html('div', {class: 'plot', style: `grid-template-columns:${longest + 2}ch minmax(0, ${width}px)`},
    html('div', {class: 'y-axis'}, ticks(y, 'bottom')),
    html('div', {class: 'area', style: `height:${height}px`}, content.flat()),
    html('div', {class: 'x-axis'}, ticks(x, 'left')),
    caption && html('div', {class: 'caption'}, caption));
}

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
  return [svg('rect', {class: 'idle', x: 100 * x, width: 100 * width, height: 100}), ...areas.reverse()];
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

  // A click on a bar opens its step below, as the list does. The slowest is open at first.
  steps({bars, y}) {
    const buttons = bars.map(({label, height, shares}) => html('button', {title: label, 'aria-label': label},
      html('div', {class: 'stack', style: `height:${100 * height}%`},
        Object.entries(shares).map(([kind, share]) => html('div', {class: kind, style: `height:${100 * share}%`})))));
    const views = bars.map(({label, blocks}) => ({label, make: () => blocks.map(block)}));
    const opened = chooser('Inside', views, open => buttons.forEach((button, i) => button.setAttribute('aria-pressed', i === open)));
    buttons.forEach((button, i) => button.onclick = () => opened.choose(i));
    opened.choose(bars.findIndex(({height}) => height === Math.max(...bars.map(bar => bar.height))));
    const stride = Math.ceil(bars.length / 6);
    const x = bars.map(({id}, i) => ({place: (i + 0.5) / bars.length, label: id})).filter((_, i) => i % stride === 0);
    return html('div', {class: 'steps'}, plot({x, y, height: 96, width: 72 * bars.length}, html('div', {class: 'bars'}, buttons)), opened);
  },

  roofline({points, x, y, caption}) {
    const down = place => 100 - 100 * place;
    const roofs = points.map(({roof_at_left, ridge, peak}, i) =>
      svg('path', {class: `roof series${i % 3}`, d: `M0,${down(roof_at_left)}L${100 * ridge},${down(peak)}H100`}));
    const dot = (i, attributes) => html('span', {class: `dot series${i % 3}`, ...attributes});
    const dots = points.map((point, i) => dot(i, {title: point.label, style: `left:${100 * point.x}%;top:${down(point.y)}%`}));
    return html('div', {class: 'roofline'},
      plot({x, y, caption, height: 220, width: 640}, canvas('100%', roofs), dots),
      points.map(({label}, i) => html('p', {}, dot(i), label)));
  },
};
