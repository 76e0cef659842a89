// The sections of the page, from the tree that `npuprof report --json` prints.

const report = JSON.parse(document.getElementById('report').textContent);
const {captures, kernels, ranks} = report;

function header() {
  const [first] = captures;
  let title = `${kernels.length} profiled launch${kernels.length === 1 ? '' : 'es'}`;
  if (captures.length > 1) title = `${captures.length} captures`;
  else if (first) title = `${first.program ?? 'A program'} on ${first.chip ?? 'the host only'}`;
  document.title = `npuprof: ${title}`;
  const badge = (style, text) => html('span', {class: `badge ${style}`}, text);
  return html('header', {}, html('h1', {}, title), html('p', {},
    report.complete ? badge('faint', 'Complete') : badge('bad', 'Incomplete: the figures cover only what is left'),
    report.simulated && badge('notable', 'Simulated: the figures say nothing about hardware'),
    ranks?.missing.length > 0 && badge('bad', `${ranks.missing.length} of ${ranks.expected} ranks missing`),
    captures.some(capture => capture.filtered) && badge('notable', 'From a filtered export'),
    captures.length === 1 && html('span', {class: 'faint'}, first.path.split('/').pop())));
}

function findings() {
  const items = report.findings.map(finding => html('div', {class: 'finding'},
    html('b', {}, `${finding.title}. `),
    finding.evidence,
    captures.length > 1 && finding.captures &&
      ` (Seen in ${finding.captures} of ${captures.length} captures; these are the worst figures.)`,
    note(finding.advice)));
  return section('Findings', items.length ? items : note('Nothing stands out.'));
}

const deviceOf = row => captures[row.capture].devices.find(device => device.id === row.device);
const rankLabel = row => (known(row.rank) ? `Rank ${row.rank}` : `Capture ${row.capture}, device ${row.device}`);
const isStraggler = row => known(row.rank) && row.rank === ranks.straggler;

function rankTable() {
  const state = row => [isStraggler(row) && 'straggler', !row.complete && 'incomplete'].filter(Boolean).join(', ');
  const rows = [...ranks.rows].sort((a, b) => isStraggler(b) - isStraggler(a));
  return table([
    column('Rank', 'rank', plain), column('Host', 'host'), column('NPU', 'device', plain),
    column('Time', row => ratio(row.compute_ns, row.span_ns), percent, row => (row.span_ns ? splitBar(row) : 'N/A')),
    column('Compute', 'compute_ns', duration), column('Step', 'step_ns', duration),
    column('Waited', 'wait_ns', duration), column('Held others', 'delay_ns', duration),
    column('Clock offset', 'clock_offset_ns', duration), column('Uncertainty', 'clock_uncertainty_ns', duration),
    column('State', state, null, row => html('b', {class: row.complete ? 'notable' : 'bad'}, state(row))),
  ], rows);
}

function rankSection() {
  const listed = (title, numbers) => numbers.length > 0 && html('p', {class: 'bad'}, `${title}: ${numbers.join(', ')}`);
  const lanes = ranks.rows.filter(row => row.span_ns).map(row => ({
    label: rankLabel(row),
    style: isStraggler(row) ? 'bad' : '',
    start: row.shift_ns + deviceOf(row).time.start_ns,
    device: deviceOf(row),
  }));
  return section('Ranks', listed('No capture of rank', ranks.missing), listed('Incomplete capture of rank', ranks.incomplete),
    listed('Found more than once', ranks.repeated), rankTable(),
    lanes.length > 0 && [html('h3', {}, 'All ranks on one clock'), note(ranks.clock.text), legend(), laneChart(lanes)]);
}

function stepView(steps) {
  const thinned = steps.ids.length < steps.count ? ' Each bar is the slowest of its neighbours.' : '';
  return [
    html('h3', {}, `The length of each ${steps.kind}`),
    note(`${whole(steps.count)} in all: median ${duration(steps.median_ns)}, fastest ${duration(steps.min_ns)}, ` +
      `slowest ${duration(steps.max_ns)} (${steps.kind} ${steps.slowest}).${thinned}`),
    stepChart(steps),
  ];
}

function deviceView(device) {
  if (!device.time) return [note('No work was recorded on this device.')];
  return [
    note(`Device ${device.id} ran ${whole(device.tasks)} tasks in ${duration(device.time.span_ns)}.`),
    splitBar(device.time), legend(device.time),
    html('h3', {}, 'The same over time, since the start of the capture'), ...activityChart(device),
    ...(device.steps ? stepView(device.steps) : []),
  ];
}

function gapView({gaps}) {
  return gaps.length === 0 ? note('The device was never idle.') : table([
    column('Length', 'duration_ns', duration), column('At', 'start_ns', duration),
    column('Before', gap => gap.next ?? '(no more work)'), column('The host was (share of the gap)', 'host'),
  ], gaps, 5);
}

function perDevice(title, view) {
  const views = ranks
    ? ranks.rows.map(row => ({label: rankLabel(row), make: () => view(deviceOf(row))}))
    : captures.flatMap(capture => capture.devices).map(device => ({make: () => view(device)}));
  return views.length > 0 && section(title, chooser('Of', views));
}

function totalsTable(list, leading, trailing) {
  const share = row => ratio(row.total_ns, list.total_ns);
  return [
    table([
      ...leading, column('Count', 'count', whole), column('Total', 'total_ns', duration),
      column('Share', share, percent), column('', share, percent, row => shareBar(share(row))),
      column('Mean', 'mean_ns', duration), ...trailing,
    ], list.rows),
    list.truncated && note('Only the largest are listed. The exported summaries have all.'),
  ];
}

function operatorSection() {
  const spread = captures.length > 1 ? [column('Longest', 'max_ns', duration)]
    : [column('Median', 'median_ns', duration), column('p99', 'p99_ns', duration)];
  const pipe = column('Limiting pipe', row => row.pipe && `${row.pipe} ${Math.round(100 * row.pipe_busy)}%`);
  const view = (label, list) =>
    ({label, make: () => totalsTable(list, [column('Operator', 'name'), column('Core', 'core')], [...spread, pipe])});
  const views = [view('type', report.operators), view('name', report.operator_names)];
  return report.operators.rows.length > 0 && section('Operators',
    chooser('Group by', captures.length > 0 ? views : views.slice(1)),
    note('The limiting pipe is the busiest: mac does matrices, vec vectors, mte2 loads and mte3 stores. ' +
      'aic is a cube core and aiv a vector core.'));
}

const totalsSection = (title, list, ...leading) =>
  list.rows.length > 0 && section(title, totalsTable(list, leading, [column('Longest', 'max_ns', duration)]));

function gaugeTable(title, gauges, ...figures) {
  const bar = column('', 'share', percent, gauge => (known(gauge.share) ? shareBar(gauge.share) : ''));
  return gauges.length > 0 && html('div', {}, html('h3', {}, title), table([column('Name', 'name'), ...figures, bar], gauges, 8));
}

function metricTable({name, columns, rows, truncated}) {
  const details = html('details', {}, html('summary', {}, name));
  const made = columns.map((title, i) => column(title, i, typeof rows[0]?.[i] === 'string' ? null : plain));
  details.append(html('div', {}, table(made, rows), truncated && note('The exported CSV file has every block.')));
  return details;
}

function kernelView(kernel) {
  return [
    html('pre', {}, kernel.verdict),
    gaugeTable('Pipes', kernel.pipes, column('Busy', 'share', percent)),
    gaugeTable('Memory paths', kernel.paths,
      column('GB/s', 'gb_per_s', orUnknown(value => value.toFixed(1))), column('Of the peak', 'share', percent)),
    ...(kernel.tables?.map(metricTable) ?? [note("Report this launch's own folder for its tables.")]),
  ];
}

function kernelSection() {
  const views = kernels.map((kernel, i) =>
    ({label: `${i + 1}. ${plain(kernel.name)}, ${duration(kernel.duration_ns)}`, make: () => kernelView(kernel)}));
  return section('Kernels', chooser('Launch', views));
}

function completeness() {
  const lines = (part, key, kind) => (part[key] ?? []).map(text => ({kind, text, folder: part.path.split('/').pop()}));
  const rows = [
    ...report.unreadable.map(({path, problem}) => ({kind: 'unreadable', text: problem, folder: path})),
    ...[...captures, ...kernels].flatMap(part => lines(part, 'problems', 'problem')),
    ...captures.flatMap(part => [...lines(part, 'undecoded', 'not decoded'), ...lines(part, 'notes', 'note')]),
  ];
  const wrapped = row => html('div', {style: 'white-space:normal'}, row.text);
  return section('Completeness', report.complete && note('No record is lost or damaged.'),
    rows.length > 0 && table([column('Kind', 'kind'), column('What', 'text', null, wrapped), column('Folder', 'folder')], rows),
    report.hints.length > 0 && [html('h3', {}, 'To fill in what is N/A'), ...report.hints.map(note)]);
}

fill(document.querySelector('main'), {}, [
  header(),
  (report.findings.length > 0 || (captures.length > 0 && report.operators.count > 0)) && findings(),
  ranks && rankSection(),
  perDevice("Where the device's time went", deviceView),
  (captures.length > 0 || kernels.length > 1) && operatorSection(),
  kernels.length > 0 && kernelSection(),
  perDevice('Longest idle gaps', gapView),
  totalsSection('Collectives', report.collectives, column('Collective', 'name')),
  totalsSection('Host APIs', report.host_apis, column('API', 'name'), column('Level', 'level')),
  completeness(),
]);
