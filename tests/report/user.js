// Appended to a report's page: uses it as a reader would, and leaves what it saw in #seen.
{
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const part = title => all('section').find(node => node.firstChild.textContent === title);
  const names = () => all('tbody tr', part('Operators')).map(row => row.firstChild.textContent);
  const set = (control, property, value, event) => {
    control[property] = value;
    control.dispatchEvent(new Event(event));
  };
  const seen = {sections: all('h2').map(node => node.textContent), errors: []};
  addEventListener('error', event => seen.errors.push(event.message));

  for (const select of all('select')) set(select, 'selectedIndex', select.length - 1, 'change');
  seen.listed = names();
  const total = all('th button', part('Operators')).find(button => button.textContent === 'Total');
  total.click();
  total.click();
  seen.ascending = names();
  set(all('input', part('Operators'))[0], 'value', '<SCRIPT', 'input');
  seen.found = names();

  seen.title = document.title;
  seen.foreign = all('main script, main img').length;
  seen.requests = performance.getEntriesByType('resource').length;
  seen.lanes = all('.lanes svg').length;
  seen.tables = all('details').map(node => node.firstChild.textContent);
  seen.text = document.querySelector('main').textContent;
  const bytes = [...new TextEncoder().encode(JSON.stringify(seen))];
  document.body.append(html('p', {id: 'seen'}, btoa(bytes.map(byte => String.fromCharCode(byte)).join(''))));
}
