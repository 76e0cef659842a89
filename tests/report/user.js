// Appended to a report's page: uses it as a reader would, and leaves what it saw in #seen.
{
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const part = title => all('section').find(node => node.firstChild.textContent === title);
  const column = (root, index) => all('tbody tr', root).map(row => row.children[index].textContent);
  const names = () => column(part('Operators'), 0);
  const sortBy = heading => all('th button', part('Operators')).find(button => button.textContent === heading)?.click();
  const set = (control, property, value, event) => {
    control[property] = value;
    control.dispatchEvent(new Event(event));
  };
  const seen = {sections: all('h2').map(node => node.textContent), errors: []};
  addEventListener('error', event => seen.errors.push(event.message));

  for (const select of all('select')) set(select, 'selectedIndex', select.length - 1, 'change');
  seen.listed = names();
  seen.headings = all('th', part('Operators')).map(node => node.textContent);
  sortBy('Total');
  sortBy('Total');
  seen.ascending = names();
  sortBy(seen.headings[0]);
  seen.by_name = names();

  // What is in view of the longest name, with its table scrolled to the far end.
  const name = all('.shortenable', part('Operators'))[0];
  if (name) {
    const scroller = name.closest('.scroll'), [start, end] = name.children;
    scroller.scrollLeft = scroller.scrollWidth;
    const frame = scroller.getBoundingClientRect();
    seen.long_name = {
      scrolled: scroller.scrollLeft > 0,
      start_in_view: start.getBoundingClientRect().left >= frame.left && start.clientWidth > 50,
      middle_cut: start.scrollWidth > start.clientWidth,
      end_in_view: end.getBoundingClientRect().right <= frame.right && end.scrollWidth <= end.clientWidth,
    };
  }

  const search = all('input', part('Operators'))[0];
  if (search) set(search, 'value', '<SCRIPT', 'input');
  seen.found = names();

  // Each step's first row, after a click in the middle of its bar.
  seen.opened = all('.bars button').map(bar => {
    bar.scrollIntoView();
    const {left, right, top, bottom} = bar.getBoundingClientRect();
    document.elementFromPoint((left + right) / 2, (top + bottom) / 2).click();
    const table = all('table', bar.closest('section'))[0];
    return [all('th', table)[0], ...all('td', table).slice(0, 3)].map(node => node.textContent).join('|');
  });
  seen.x_axis = all('.x-axis span').map(node => node.textContent);
  seen.y_axis = all('.y-axis span').map(node => node.textContent);
  seen.dots = all('.area .dot').map(({title, style}) => `${title}|${style.left}|${style.top}`);
  seen.roofs = all('.roof').map(node => node.getAttribute('d').replace(/[.\d]+/g, Math.round));
  seen.badge_line = all('.badge')[0]?.parentNode.textContent;
  seen.width = innerWidth;
  seen.overflows = document.documentElement.scrollWidth > document.documentElement.clientWidth;

  seen.title = document.title;
  seen.foreign = all('main script, main img').length;
  seen.requests = performance.getEntriesByType('resource').length;
  seen.lanes = all('.lanes svg').length;
  seen.tables = all('details').map(node => node.firstChild.textContent);
  seen.text = document.querySelector('main').textContent;
  const bytes = [...new TextEncoder().encode(JSON.stringify(seen))];
  document.body.append(html('p', {id: 'seen'}, btoa(bytes.map(byte => String.fromCharCode(byte)).join(''))));
}
