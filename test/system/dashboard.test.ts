import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import type { Browser, Page } from 'playwright-core';
import type { ConfigInput } from '../../src/app/config.ts';
import { drawnDetail, launchChromium, selectAcross } from '../support/browser.ts';
import { eventually } from '../support/process.ts';
import { startTestService, type TestService } from '../support/service.ts';

const DAY = 86_400;

describe('the dashboard in Chromium', () => {
  let browser: Browser;
  let service: TestService;
  let page: Page;
  let complaints: string[];

  before(async () => {
    browser = await launchChromium();
  });
  after(() => browser.close());

  async function start(config?: ConfigInput) {
    service = await startTestService({ config });
    page = await browser.newPage({ viewport: { width: 1280, height: 800 }, timezoneId: 'America/Los_Angeles' });
    complaints = [];
    page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('request', (request) => request.url().includes(service.url) || complaints.push(request.url()));
  }
  afterEach(async () => {
    const seen = [...complaints];
    await page.close();
    await service.stop();
    assert.deepEqual(seen, []);
  });

  const open = (link = '') => page.goto(`${service.url}/${link}`);
  const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true });
  const field = (label: string) => page.getByLabel(label, { exact: true });
  const see = (text: string | RegExp) => page.getByText(text).first().waitFor();
  const get = async (path: string) => (await service.request.get(`/api/v1/${path}`).expect(200)).body;
  const write = (lines: string[]) =>
    service.request.post('/write?db=default&precision=s').type('text').send(lines.join('\n')).expect(204);
  const readings = (from: number, step: number, count: number) =>
    Array.from({ length: count }, (_, n) => `fan speed=${n % 100} ${from + n * step}`);
  const rows = async () => (await page.locator('tbody tr').allInnerTexts()).map((row) => row.split('\t'));

  async function runShownCommand(env = {}) {
    const command = (await page.locator('.code pre').textContent())!;
    return (await promisify(execFile)('sh', ['-c', command], { env: { ...process.env, ...env } })).stdout;
  }

  it('leads a newcomer from the command it shows to a chart of that point', async () => {
    await start();
    await open();
    await see('Waiting for the first point');
    await runShownCommand();
    await page.getByRole('link', { name: 'Explore it' }).click();
    assert.equal(await drawnDetail(page), '1 point');
  });

  it('loads sample data, and fits every page to a phone', async () => {
    await start();
    await open();
    await button('Load sample data').click();
    assert.match(await drawnDetail(page), /every 2 days/);
    await page.setViewportSize({ width: 360, height: 700 });
    const landmarks = { Explore: 'Answered', Retention: 'rows', Flows: 'weather_daily', Devices: 'Harbour' };
    for (const [name, text] of Object.entries({ ...landmarks, 'Add data': 'Send a point' })) {
      await page.getByRole('link', { name, exact: true }).click();
      await see(text);
      await eventually(async () => assert.equal(await page.evaluate('document.documentElement.scrollWidth'), 360));
    }
  });

  it('previews a file, and stores it only when told to', async () => {
    await start();
    await open();
    const buffer = Buffer.from('time;room;temp\n2024-03-01 10:00;attic;20,5\n2024-03-01 11:00;attic;21,5\n');
    await page.locator('input[type=file]').setInputFiles({ name: 'house.csv', mimeType: 'text/csv', buffer });
    await button('Import 2 rows').waitFor();
    assert.deepEqual((await rows())[0], ['2024-03-01 10:00:00', 'attic', '20.5']);
    await page.getByText('Options').click();
    await field('Measurement').fill('home');
    await button('Preview').click();
    await button('Import 2 rows').waitFor();
    assert.deepEqual((await get('databases')).databases, []);
    await button('Import 2 rows').click();
    assert.equal(await drawnDetail(page), '2 points');
    await see('home / temp');
  });

  it('zooms from ten years to minutes, and the address brings the view back', async () => {
    await start();
    const [first, middle] = [Date.UTC(2015, 0) / 1000, Date.UTC(2019, 11, 12) / 1000];
    await write([...readings(first, DAY, 3653), ...readings(middle, 60, 40 * 1440)]);
    await open();
    const [details, levels] = [[await drawnDetail(page)], new Set<string>()];
    for (let zoom = 0; zoom < 5; zoom++) {
      levels.add((await page.locator('.levels p').innerText()).trim());
      await selectAcross(page, 0.45, 0.55);
      await page.mouse.up();
      details.push(await drawnDetail(page));
    }
    assert.deepEqual(
      details.slice(0, 4).map((detail) => detail.split('every ')[1]),
      ['week', 'day', '3 hours', '15 minutes'],
    );
    assert.match(details.at(-1)!, /^5\d points$/);
    assert.deepEqual(
      [...levels],
      ['days', 'hours', 'points'].map((level) => `Answered from ${level}`),
    );

    await selectAcross(page, 0.5, 0.5);
    await page.mouse.up();
    assert.match(await page.locator('.tooltip').innerText(), /2019 \d\d:\d\d:00\s+fan \d+/);
    await button('Table').click();
    const shown = await rows();
    assert.equal(Date.parse(`${shown[0]![0]}Z`) - Date.parse(`${shown[1]![0]}Z`), 60_000);
    await page.reload();
    await drawnDetail(page);
    assert.deepEqual(await rows(), shown);
  });

  it('leaves a gap unpainted unless it is filled, and draws candles', async () => {
    await start();
    await write([...readings(0, 60, 5000), ...readings(60 * 15_000, 60, 5000)]);
    await open();
    // Whether a stripe of the chart has any color: the grid and the labels are grey.
    const isPaintedAt = async (share: number) => {
      await drawnDetail(page);
      const pixels = await page.evaluate<number[]>(`{
        const { width, height } = document.querySelector('canvas');
        const copy = new OffscreenCanvas(20, height).getContext('2d');
        copy.drawImage(document.querySelector('canvas'), -Math.round(width * ${share}), 0);
        [...copy.getImageData(0, 0, 20, height).data];
      }`);
      return pixels.some((red, n) => n % 4 === 0 && pixels[n + 3]! > 128 && Math.abs(red - pixels[n + 1]!) > 50);
    };
    assert.deepEqual([await isPaintedAt(0.15), await isPaintedAt(0.5)], [true, false]);
    await field('Aggregate').selectOption('Candles');
    assert.deepEqual([await isPaintedAt(0.15), await isPaintedAt(0.5)], [true, false]);
    assert.match(await drawnDetail(page), /^A candle/);
    await field('Aggregate').selectOption('Mean with range');
    await field('Fill').selectOption('Linear');
    assert.equal(await isPaintedAt(0.5), true);
  });

  it('zooms by keyboard and by touch, and goes back', async () => {
    await start();
    await write(readings(0, 60, 901));
    await open();
    assert.equal(await drawnDetail(page), '901 points');
    await button('Zoom in').press('Enter');
    assert.equal(await drawnDetail(page), '301 points');
    await page.goBack();
    await see('901 points');

    const { x, y, width } = (await page.locator('.u-over').boundingBox())!;
    const screen = await page.context().newCDPSession(page);
    await screen.send('Emulation.setTouchEmulationEnabled', { enabled: true });
    const at = (share: number) => [{ x: x + share * width, y: y + 50 }];
    await screen.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: at(0.25) });
    await screen.send('Input.dispatchTouchEvent', { type: 'touchMove', touchPoints: at(0.75) });
    await screen.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
    await see(/^4(49|50|51) points$/);
    await page.mouse.dblclick(x + 50, y + 50);
    await see('901 points');
  });

  it('shows booleans and text, and says what an address names in vain', async () => {
    await start();
    await write(['door open=true,by="Ada" 0', 'door open=false,by="Bo" 60']);
    await open('#/explore?plot=["door","open"]&plot=["door","by"]&plot=["door","gone"]&plot=[cut&tz=Nowhere&last=x');
    await see('There is no gone of door');
    assert.equal(await drawnDetail(page), '2 points');
    await page.getByRole('cell', { name: 'Ada' }).waitFor();
    assert.equal(await page.locator('canvas').count(), 1);
  });

  it('gives the table, the CSV and the command the same rows, of that series alone, in the chosen zone', async () => {
    await start();
    await write([...readings(0, 3600, 48), 'fan,spare=yes speed=1000 0']);
    await open('#/explore?plot=["fan","speed"]&aggregate=sum&every=1d&tz=Asia/Kolkata&table=1');
    await drawnDetail(page);
    assert.deepEqual((await rows()).at(-1), ['1970-01-01 00:00:00', 'fan', '171', '19']);
    const [download] = await Promise.all([page.waitForEvent('download'), button('CSV').click()]);
    const csv = (await readFile(await download.path(), 'utf8')).trim().split('\n');
    assert.equal(csv.length, 4);
    assert.match(csv[1]!, /^1970-01-01T00:00:00\+05:30,+171,19$/);
    await button('curl').click();
    const { series } = JSON.parse(await runShownCommand());
    assert.deepEqual([series.length, series[0].values[0]], [1, ['1970-01-01T00:00:00+05:30', 171, 19]]);
  });

  it('shows a live point', async () => {
    await start();
    await write(['fan speed=1']);
    await open();
    await button('1h').click();
    await button('Live').click();
    assert.equal(await drawnDetail(page), '1 point');
    await write([`fan speed=2 ${Math.ceil(Date.now() / 1000)}`]);
    await see('2 points');
  });

  it('previews a policy before it saves it, shows what has expired, and restores it', async () => {
    await start();
    await write(readings(Date.UTC(2020, 0) / 1000, 600, 3 * 144));
    await open('#/retention');
    await button('New policy').click();
    await field('Name').fill('short');
    await page.keyboard.press('Enter');
    await see('This would remove 432 points');
    await field('Points').fill('7d');
    assert.equal(await button(/^Save/).count(), 0);
    await button('Preview').dblclick();
    await button(/^Save/).waitFor();
    assert.deepEqual((await get('policies')).policies, []);
    await button('Save, and let this data expire').click();
    await page.getByRole('region', { name: 'short' }).getByText('7 days').waitFor();

    await button('Run expiry now').click();
    await page.getByLabel('Include days').check();
    await button('Remove what is due').click();
    await see('Removed 432 values');
    await open('#/explore');
    await see('Detail has expired: hours are left');
    assert.match(await drawnDetail(page), /every hour$/);

    await open('#/retention');
    await field('First day').fill('2020-01-02');
    await button('Restore').click();
    await see('Restored 144 values');
    await button('Delete').click();
    await button('Delete the policy').click();
    await see('Everything is kept for ever');
  });

  it('draws a poller through a flow, and shows the events of an edge', async () => {
    const feed = http.createServer((_, response) => response.end('{"speed": 42.5}')).listen(0, '127.0.0.1');
    await once(feed, 'listening');
    try {
      const url = `http://127.0.0.1:${(feed.address() as AddressInfo).port}`;
      const poller = { name: 'wind', url, schedule: '* * * * * *', measurement: 'fan', fields: { speed: '$.speed' } };
      await start({ pollers: [poller] });
      await write(['fan speed=1 0']);
      const query = { measurement: 'fan', aggregates: ['max'], every: '1s' };
      await service.request.put('/api/v1/flows/peaks').send({ query, into: 'fan_1s' }).expect(200);
      await open('#/flows');
      await button('Watch wind to fan').click();
      await page.getByRole('cell', { name: '42.5' }).first().waitFor();
      assert.equal(await button(/^Watch /).count(), 3);
      await button('Watch peaks to fan_1s').click();
      await button('JSON').click();
      await see('"speed_max": 42.5');
    } finally {
      feed.close().closeAllConnections();
    }
  });

  it('edits a device, and finds its series by an attribute', async () => {
    await start();
    await write(['fan,id=a/1 speed=1 0', 'fan,id=b speed=2 0']);
    await service.request.put('/api/v1/devices/id/a%2F1').send({ serial: '12' }).expect(200);
    await open('#/devices');
    await button('Edit id=a/1').click();
    for (const [name, value] of Object.entries({ region: 'north', floor: '3', zip: '007' })) {
      await button('Add attribute').click();
      await field('Attribute').last().fill(name);
      await field('Value').last().fill(value);
    }
    await button('Save').click();
    await see('north');
    assert.deepEqual((await get('devices/id/a%2F1')).attributes, {
      serial: '12',
      region: 'north',
      floor: 3,
      zip: '007',
    });
    await open('#/explore');
    await field('Search series').fill('region=north');
    await eventually(async () => assert.equal(await page.getByRole('listitem').count(), 1));
    await page.getByRole('listitem', { name: 'fan,id=a/1' }).waitFor();
  });

  it('keeps names that look like HTML or shell code as text', async () => {
    await start();
    const [name, value] = ['<img src=x onerror=alert(1)>', `<b>'$(echo no)'</b>`];
    const point = `{"measurement": "${name}", "tags": {"__proto__": "${value}"}, "fields": {"${name}": 7}}`;
    await service.request.post('/api/v1/write').type('json').send(point).expect(204);
    await open();
    assert.equal(await drawnDetail(page), '1 point');
    assert.equal(await page.locator('.chart h2').textContent(), `${name} / ${name}`);
    await button('Table').click();
    assert.deepEqual((await rows())[0]!.slice(1), [`__proto__=${value}`, '7']);
    assert.equal(await page.locator('main img').count(), 0);
    await button('curl').click();
    assert.equal(JSON.parse(await runShownCommand()).series[0].values[0][1], 7);
  });

  it('says so when the service stops answering, and recovers by itself', async () => {
    await start();
    await write(['fan speed=1 0']);
    await open();
    await drawnDetail(page);
    await page.context().setOffline(true);
    await see('Varve does not answer');
    await page.context().setOffline(false);
    await page.getByRole('alert').waitFor({ state: 'detached' });
    assert.equal(await drawnDetail(page), '1 point');
    complaints = complaints.filter((text) => !text.includes('ERR_INTERNET_DISCONNECTED'));
  });

  it('asks for a token, and keeps it out of addresses and commands', async () => {
    await start({ tokens: [{ token: 'secret-admin', scopes: ['admin'] }] });
    await open();
    await field('Token').fill('mistyped');
    await page.keyboard.press('Enter');
    await see('does not know that token');
    await field('Token').fill('secret-admin');
    await page.keyboard.press('Enter');
    await see('Waiting for the first point');
    assert.doesNotMatch(page.url() + (await page.content()), /secret-admin/);
    await runShownCommand({ VARVE_TOKEN: 'secret-admin' });
    await see('The first point has arrived');
    await button('Sign out').click();
    await see('This service needs a token');
    // Chromium itself logs each refusal.
    complaints = complaints.filter((text) => !text.includes('401'));
  });
});
