"""The English, and the little about software, that judging a pair of memories relies on."""

from collections.abc import Mapping
from functools import lru_cache

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

_STEMMER = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer("english")).build()


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(",")]


# Each group's first word stands for the others.
_SYNONYMS = _groups("""
    expire expiry expiration lifetime lifespan ttl, retain retention, limit cap maximum max ceiling quota,
    minimum min floor, need require mandatory compulsory, allow permit, database db, config configuration
    configure, deploy deployment, production prod, development dev, repository repo, authentication auth
    authenticate, documentation docs doc, application app, environment env, dependency deps, directory
    folder dir, postgres postgresql, kubernetes k8s, node nodejs node.js, javascript js, typescript ts,
    macos mac osx, e2e end-to-end, request req, own owner ownership maintain maintainer, send sent delivery
    deliver, build built, write wrote written rewrite rewrote rewritten, run ran, keep kept, take took
    taken, freeze frozen, go goes went gone, choose chose chosen, make made, do does did done, hold held,
    format formatter, lint linter, bundle bundler, log logger, every interval frequency cadence, retry
    attempt, delete purge, work succeed, automatic automate auto, synchronous sync, second sec, test
    testing, payment pay, size length, storage store, respect honor honour obey""")
_OPPOSITES = _groups("""
    work fail break broke broken crash choke lose hang, enable disable, need optional unnecessary,
    safe unsafe, allow forbid forbidden ban prohibit disallow, include exclude,
    synchronous asynchronous async, public private, automatic manual, support unsupported,
    available unavailable, case-sensitive case-insensitive, respect ignore, stable unstable flaky,
    mutable immutable, compatible incompatible, accept reject, true false, before after,
    encrypt unencrypted plaintext, authentication unauthenticated, parallel sequential, fast slow""")


def _stem(word: str) -> str:
    return "".join(_STEMMER.analyze(word)) if word.isalpha() else word


_SAME = {_stem(word): _stem(group[0]) for group in _SYNONYMS for word in group}
_REVERSED = {_stem(word): _stem(group[0]) for group in _OPPOSITES for word in group[1:]}


@lru_cache(maxsize=50_000)
def meaning(word: str) -> tuple[str, bool]:
    """What a lower-case word is compared by, and whether it denies that: `disabled` denies `enable`."""
    key = _SAME.get(stem := _stem(word), stem)
    return _REVERSED.get(key, key), key in _REVERSED


def _keys(text: str) -> frozenset[str]:
    return frozenset(meaning(word)[0] for word in text.split())


AUXILIARIES = _words("is are was were be been being has have had must should shall can may will do does did")
NEGATIONS = _words("not no never cannot nothing none neither avoid lacks lack")
DETERMINERS = _words("the a an our my your their its this that these those each all any some both")
PRONOUNS = _words("we i you it they he she there everyone them us")
MEANS = _words("with by via through using over")
PLACES = _words("in on at to from into onto under inside against as behind within across")
CONDITIONS = _words("for when whenever if unless during while without where until except")
OPENINGS = PLACES | CONDITIONS | {"with", "after", "before", "during"}
LINKS = MEANS | PLACES | CONDITIONS | _words("of per and or than about")
FILLERS = _words("""
    now always only just still also too currently actually really very then again already instead up down
    out off back please simply entirely completely fully finally officially recently longer anymore here so
    yet even ever probably away roughly approximately around exactly typically usually successfully
    correctly properly which who""")

# Verbs that say that something has changed, and those of them that say that it has gone.
REMOVALS = _keys("""
    remove drop retire deprecate abandon ditch decommission lift sunset discontinue obsolete scrap cancel""")
CHANGES = REMOVALS | _keys("""
    change switch move migrate replace rename upgrade downgrade bump raise increase lower reduce decrease
    extend shorten double halve update relocate swap supersede reverse revert scale tighten relax convert
    transfer adopt reschedule shift postpone resize extract""")
# Verbs that hold one value at a time, so that a second value displaces the first.
LOCATING = _keys("""
    store live keep host serve locate reside sit persist save define hold point happen land""")
CHOOSING = _keys("use hit follow target choose prefer pin default standardize ask own")
EXCLUSIVE = (
    LOCATING
    | CHOOSING
    | _keys("""
    run go listen queue name talk communicate deploy write render hit base set hash sign encode serialize
    build format manage handle power send schedule orchestrate process generate bundle compile encrypt
    compress do parse load read track route authenticate materialize partition sort cut compute evaluate""")
)
# Verbs that hold many after a preposition: what one module imports, another may import too.
SHARED = _keys("""
    configure publish translate reference referenced invalidate clear consume block mask show notify
    subscribe cover test""")
# Verbs that hold many: to support XML is not to stop supporting JSON.
ADDITIVE = _keys("""
    support include accept depend work emit expose contain allow offer provide add import call cover
    protect monitor affect cause trigger integrate release""")
# Verbs whose object is the one version or code in force: "needs Java 17", "returns status 200".
SELECTING = CHOOSING | _keys("run need return respond connect bind set install expect")
# Verbs that fix a thing at one version or port: "pin it to 1.26".
PINNING = _keys("pin lock freeze upgrade downgrade bump default point")
# Verbs whose "to" leads the one in force: "switch to port 8001", "forwards to port 3000".
DIRECTING = PINNING | _keys("update switch change move migrate revert roll forward redirect proxy map")
# Verbs that pair a source with a target, of which there may be many pairs: "forward port 80 to 8080".
ROUTING = _keys("forward redirect proxy map route bind point send upgrade migrate")
VERBS = (
    CHANGES
    | EXCLUSIVE
    | ADDITIVE
    | _keys("""
    need take last expire retry return poll open close start stop create delete check validate fetch cache
    log lock block skip respect throw fire wait occur leak strip verify publish install get give make mean
    show ship connect execute apply preserve enforce limit rotate refresh restart clean merge commit mock
    enable respond reach stay remain cost consume produce receive report rely expect batch flush sync scan
    assume treat truncate decide put lag appear arrive pass sample test top debounce upload download index
    notify finish begin end fall forward redirect refill prefetch lint print display pull push""")
)
PARTICIPLES = _words("""
    built sent kept run read set put cut shown written rewritten done made held taken given hidden frozen
    gone chosen""")
# What a thing does when something is wrong with it.
FAULTS = _keys("""
    fail leak lose hang ignore flaky bug issue error race deadlock corrupt swallow slow wrong problem
    twice duplicate silently incorrectly missing stale""")
# Ways of doing a thing, each of which brings its own details: "by hand, once a year".
MANNERS = _keys("automatic synchronous")
# Settings and rules that someone switches, so that the opposite is a new value and no mere dispute.
SWITCHES = _keys("enable need allow before public parallel")
# Words that only say whether a thing may or does happen.
MODALS = _keys("work allow accept enable need support safe possible able")
# Words whose "to" leads the action itself, and no purpose: "decided to use", "have to run".
BEFORE_INFINITIVES = _keys("decide agree choose have has need remember sure")
GENERATE, EVERY = meaning("generate")[0], meaning("every")[0]
BOUNDS = _keys("above below")
# Words that make a limit of the number after them, as they are spelled once a sentence is in plain wording.
LIMITING = _words("""
    above below than past beyond exceed exceeds after before until within between every
    max maximum minimum first""")
# Words that two memories may differ in and still be about the same thing.
ATTRIBUTES = _keys("""
    value threshold setting number count size amount total period duration time window level version
    option parameter algorithm strategy limit service system application server tool library framework
    package provider engine policy rule process long""")
GENERIC = (
    ATTRIBUTES
    | LOCATING
    | CHANGES
    | _keys("""
    run go listen use cut take last do get set make put handle manage occur choose decide decision prefer
    standardize rely default current new existing previous project repository codebase code team data file
    backed based powered real plain single configure schedule allow note confirm mind way thing approach
    more less entire whole everywhere reason performance speed consistency compliance simplicity
    reliability pin name today yesterday silently""")
)
# Nouns that a number after them identifies: "pid 4312" is no newer value of "pid 977".
NUMBERED = _keys("""
    pid id issue ticket pr commit line job step phase tier shard migration incident case order row""")
# Nouns that a number after them names, whatever follows: "port 25 traffic" is no amount of traffic.
CODED = _keys("port version release error status code")
# Nouns that a number after them measures: "timeout 30".
MEASURED = _keys("""
    value threshold count size amount total period duration time window level limit timeout concurrency""")
# Nouns whose value is one choice among several: "the log level is debug".
SETTINGS = _keys("""
    default level branch format mode region name own strategy algorithm model policy engine order key team
    bucket colour color address url path""")

# Where a fact holds. Two memories that differ in one of these are about different things.
SCOPES = _keys("""
    production staging development local qa sandbox preview canary ci nightly on-prem linux macos windows
    ios android wsl arm64 amd64 x86 chrome firefox safari mobile desktop web frontend backend eu apac free
    pro premium enterprise admin guest anonymous internal external legacy primary replica inbound outbound
    minimum unit integration e2e upstream""")

# Alternatives of which a project picks one for a given job.
_RIVALS = _groups("""
    npm yarn pnpm bun, pip poetry uv pipenv conda pdm, jest vitest mocha jasmine ava karma, pytest unittest
    nose, cypress playwright selenium puppeteer, webpack vite rollup esbuild parcel turbopack rspack swc
    babel, maven gradle bazel, black ruff flake8 pylint yapf, eslint biome tslint oxlint, mypy pyright,
    react vue angular svelte, redux zustand mobx jotai recoil, flask django fastapi, express fastify koa
    hono, winston pino bunyan, logrus zap slog zerolog, moment moment.js dayjs luxon date-fns, axios ky,
    httpx aiohttp, prisma drizzle typeorm sequelize knex, postgres mysql mariadb sqlite mongodb dynamodb
    cockroachdb, redis memcached valkey, kafka rabbitmq sqs nats pulsar, redshift snowflake bigquery,
    elasticsearch opensearch solr meilisearch typesense algolia, jenkins circleci travis buildkite teamcity,
    aws gcp azure heroku vercel netlify fly.io, nginx apache caddy traefik envoy haproxy, terraform pulumi
    cloudformation cdk, datadog prometheus grafana, sentry rollbar bugsnag, airflow dagster prefect,
    sendgrid postmark mailgun ses, cloudfront cloudflare fastly akamai, stripe braintree adyen, auth0 okta
    keycloak, sphinx mkdocs docusaurus, flyway liquibase alembic, bcrypt scrypt argon2 argon2id pbkdf2 md5
    sha1 sha256, rest grpc graphql soap, gzip zstd brotli lz4, json xml yaml toml protobuf csv parquet avro,
    snake_case camelcase kebab-case pascalcase, tabs spaces, python typescript javascript java kotlin rust
    golang ruby php, docker podman, lerna nx turborepo, celery dramatiq rq sidekiq bullmq, jira trello
    asana, bootstrap tailwind sass, dependabot renovate, pagerduty opsgenie""")
RIVALS = {meaning(word)[0]: number for number, group in enumerate(_RIVALS) for word in group}

_SECONDS = {"ms msec millisecond": 0.001, "s sec second": 1, "m min minute": 60, "h hr hour": 3600}
_SECONDS |= {"d day": 86400, "week": 604800, "month": 2592000, "year": 31536000}
_BYTES = {"byte": 1, "kb kib": 2**10, "mb mib mi": 2**20, "g gb gib gi": 2**30, "tb tib": 2**40}
_SCALES: dict[str, Mapping[str, float]] = {
    "time": _SECONDS,
    "size": _BYTES,
    "money": {"dollar usd eur euro": 1},
    "share": {"% percent": 1},
    "": {"k": 1000, "million": 10**6},
}
UNITS = {
    name: (dimension, factor)
    for dimension, factors in _SCALES.items()
    for names, factor in factors.items()
    for name in names.split()
}
_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
_COUNTING += " thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMERALS = {word: str(number) for number, word in enumerate(_COUNTING.split())}
NUMERALS |= {word: str(10 * number) for number, word in enumerate(_TENS.split(), 2)}
COMPOUNDS = _words("end-to-end case-sensitive case-insensitive on-prem kebab-case")
WEEKDAYS = _words("monday tuesday wednesday thursday friday saturday sunday")
