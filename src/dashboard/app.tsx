import { render, type VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { address, go, linkTo } from './address.ts';
import { api, isRefusal, setToken, token } from './api/request.ts';
import type { Database } from './api/types.ts';
import { DevicesPage } from './devices/devices-page.tsx';
import { ExplorePage } from './explore/explore-page.tsx';
import { FlowsPage } from './flows/flows-page.tsx';
import { RetentionPage } from './retention/retention-page.tsx';
import { StartPage } from './start/start-page.tsx';
import { useStore } from './store.ts';
import { theme, toggleTheme } from './theme.ts';
import { Select } from './ui/controls.tsx';
import { Loaded, Notice, Spinner } from './ui/feedback.tsx';
import { IconButton } from './ui/icon.tsx';
import { Card, Empty } from './ui/layout.tsx';
import { TokenForm } from './ui/token-form.tsx';
import { type Loading, useLoad } from './use-load.ts';

const DATABASES_EVERY_MS = 3000;

const PAGES = new Map([
  ['explore', 'Explore'],
  ['retention', 'Retention'],
  ['flows', 'Flows'],
  ['devices', 'Devices'],
  ['start', 'Add data'],
]);

function Header({ page, db, databases }: { page: string; db?: string; databases: readonly Database[] }): VNode {
  const isDark = useStore(theme) === 'dark';
  // Coming back to a page finds it as it was left.
  const visited = useRef(new Map<string, string>()).current;
  visited.set(linkTo(page, { db }), location.hash);
  const linkOf = (name: string): string => visited.get(linkTo(name, { db })) ?? linkTo(name, { db });
  return (
    <header>
      <a class="brand" href="#/">
        <img src="dashboard/icon.svg" alt="" width={26} height={26} /> Varve
      </a>
      <nav aria-label="Pages">
        {[...PAGES].map(([name, title]) => (
          <a href={linkOf(name)} aria-current={name === page ? 'page' : undefined}>
            {title}
          </a>
        ))}
      </nav>
      <div class="row">
        {db !== undefined && (
          <Select
            label="Database"
            value={db}
            choices={databases.map(({ name }) => [name, name])}
            onChange={(name) => go(linkTo(page, { db: name }))}
          />
        )}
        {token.value && (
          <button class="quiet" onClick={() => setToken(null)}>
            Sign out
          </button>
        )}
        <IconButton
          icon={isDark ? 'sun' : 'moon'}
          label={isDark ? 'Light theme' : 'Dark theme'}
          onClick={toggleTheme}
        />
      </div>
    </header>
  );
}

function Page(props: {
  page: string;
  name?: string;
  databases: readonly Database[];
  listing: Loading<unknown>;
}): VNode {
  const { page, name, databases, listing } = props;
  const db = databases.find((database) => database.name === name);
  if (page === 'start') return <StartPage db={name} databases={databases} onAdded={listing.reload} />;
  if (page === 'flows') return <FlowsPage db={name} />;
  if (!db && listing.isBusy) return <Spinner />;
  if (!db) {
    return (
      <Empty title={name === undefined ? 'There is no database yet' : `There is no database “${name}”`}>
        <p>The first point that is written to a database creates it.</p>
        <a class="button primary" href={linkTo('start', { db: name })}>
          Add data
        </a>
      </Empty>
    );
  }
  if (page === 'retention') return <RetentionPage key={name} db={db} />;
  if (page === 'devices') return <DevicesPage key={name} db={db} />;
  return <ExplorePage key={name} db={db} />;
}

function App(): VNode {
  const { page, params } = useStore(address);
  const secret = useStore(token);

  const asked = params.get('db');
  const listing = useLoad(
    async (signal) => (await api<{ databases: Database[] }>('GET', 'databases', { signal })).databases,
    [],
    DATABASES_EVERY_MS,
  );
  const { data: databases, error } = listing;
  const isLocked = isRefusal(error);
  const filled = databases?.filter(({ series }) => series > 0) ?? [];
  const name = asked ?? (filled.find((db) => db.name === 'default') ?? filled[0] ?? databases?.[0])?.name;

  useEffect(() => {
    document.title = PAGES.has(page) ? `${PAGES.get(page)} · Varve` : 'Varve';
    if (!databases) return;
    const known = PAGES.has(page) ? page : filled.length > 0 ? 'explore' : 'start';
    if (known !== page || name !== (asked ?? undefined)) go(linkTo(known, { db: name }, params), { replace: true });
  }, [page, asked, databases]);

  return (
    <>
      <Header page={page} db={isLocked ? undefined : name} databases={databases ?? []} />
      <main>
        {isLocked ? (
          <div class="narrow">
            <Card title="This service needs a token">
              {secret && !listing.isBusy && (
                <Notice tone="bad">{error.status === 401 ? 'Varve does not know that token.' : error.message}</Notice>
              )}
              <TokenForm onDone={listing.reload} />
            </Card>
          </div>
        ) : (
          <Loaded from={listing}>
            {(all) => PAGES.has(page) && <Page page={page} name={name} databases={all} listing={listing} />}
          </Loaded>
        )}
      </main>
    </>
  );
}

render(<App />, document.getElementById('app')!);
