"""Every secret here is made up and assembled at run time, so that no scanner flags the repository."""

import json
import random
import string
import subprocess
import sys

import pytest

from oakgit.redaction import MASK, find, mask, mask_all


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


HEX = "0123456789abcdef"
GITHUB = "ghp_" + made_up(36)
PASSWORD = "Tr0ub" + "4dor!x"
UUID = "-".join(made_up(length, HEX) for length in (8, 4, 4, 4, 12))
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
KEY_LINES = [made_up(64), made_up(63) + "/", "+" + made_up(63), made_up(10) + "=="]
TOKENS = [
    ("AWS key", "AKIA" + made_up(16, string.ascii_uppercase + "234567")),
    ("GitHub token", GITHUB),
    ("GitHub token", f"github_pat_{made_up(22)}_{made_up(59)}"),
    ("GitLab token", "glpat-" + made_up(20)),
    ("API key", "sk-" + made_up(48)),
    ("API key", f"sk-ant-api03-{made_up(40)}_{made_up(50)}-AA"),
    ("API key", f"sk-proj-{made_up(30)}-{made_up(120)}"),
    ("Slack token", f"xoxb-{made_up(12, string.digits)}-{made_up(24)}"),
    ("Stripe key", "sk_live_" + made_up(24)),
    ("Google key", "AIza" + made_up(35)),
    ("access token", "hf_" + made_up(34, string.ascii_letters)),
    ("access token", "npm_" + made_up(36)),
    ("access token", "pypi-Ag" + made_up(150)),
    ("API key", f"SG.{made_up(22)}.{made_up(43)}"),
    ("GitLab token", "glagent-" + made_up(50)),
    ("Stripe key", "rk_prod_" + made_up(24)),
    ("access token", "ops_eyJ" + made_up(260)),
    ("access token", "HRKU-AA" + made_up(58)),
    ("access token", "pul-" + made_up(40, HEX)),
    ("access token", f"dt0c01.{made_up(24)}.{made_up(64)}"),
    ("JWT", f"eyJ{made_up(33)}.eyJ{made_up(900)}.{made_up(43)}"),
]
# Where people write a password; @@ stands for it.
PLACES = r"""
DB_PASSWORD=@@
export PGPASSWORD='@@' && psql
SMTP_PASS=@@ # staging
  password: @@
password = @@
db.internal:5432:orders:app:@@
**Password:** `@@`
| db | password: @@ |
{"user": "app", "password": "@@"}
{\"password\": \"@@\", \"port\": 5432}
'password' => '@@',
const dbPassword: string = "@@";
password := "@@"
login(password=b'@@')
| password | @@ |
os.environ["API_KEY"] = "@@"
connect(user="app", passwd="@@")
conf.set("spring.datasource.password", "@@")
<password>@@</password>
<add key="DbPassword" value="@@"/>
POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-@@}
Server=db;Pwd=@@;User Id=app
https://example.com/login?password=@@&next=home
postgres://app:@@@db.internal:5432/app
redis://:@@@cache
app:@@@tcp(db:3306)/app
deploy --password @@ --verbose
deploy --api-key=@@
["login", "--password", "@@"]
curl -s -u admin:@@ https://example.com
mysql -u root -p@@ app
docker login -u ci -p @@ registry.example.com
redis-cli -h cache -a @@ ping
machine example.com login app password @@
CREATE USER app IDENTIFIED BY '@@';
The password is @@.
the password for the staging database is "@@", so use that
I changed the password to @@ yesterday
Our API key is @@, keep it safe
The admin password was reset to @@ on Monday
var password string = "@@"
password: Optional[str] = "@@"
password: str | None = "@@"
api_key: Annotated[str, Doc] = '@@'
val password: String? = "@@"
const PASSWORD: &'static str = r#"@@"#;
char password[] = "@@";
Dim password As String = "@@"
var password = @"@@";
process.env.API_KEY || "@@"
process.env["API_KEY"] ?? process.env.OTHER ?? '@@'
os.environ.get("API_KEY") or "@@"
password = args.login or "@@"
api_keys = ["@@"]
password: str = Field(min_length=8, default="@@")
Password (prod) is @@
passwords: list[str] = ["$OLD", "@@"]
apiKeys := []string{"@@"}
<password encrypted="false">@@</password>
<password><![CDATA[@@]]></password>
<name>db.password</name><value>@@</value>
{"Name":"DB_PASSWORD","Value":"@@"}
Password (prod): @@
**API key (staging):** @@
*Password*: @@
*Password:* @@
curl -su a:@@ example.com
curl -fsSLua:@@ example.com
docker login -u a -p@@
helm registry login -u a -p=@@ example.com
CREATE USER app IDENTIFIED BY "@@";
mysql -e "create user app identified by \"@@\""
""".strip().splitlines()
PLACES += [
    'password = """@@"""',
    "api_key = '''\n    @@\n'''",
    "api_keys:\n  - @@\nport: 1",
    "api_keys: # all\n- $OLD\n# new\n- '@@'\n",
    'API_KEYS = [\n    "$OLD",  # until May\n    "@@",\n]',
    "password:\n  @@\nport: 1",
    'const apiKey =\n  "@@";',
    '{"password":\r\n  "@@"}',
    "<password>\n  @@\n</password>",
    "<password>\n  <![CDATA[\n    @@\n  ]]>\n</password>",
    "Password:\xa0@@",
    "Password\u202f: @@",
]
ORDINARY = r"""
Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8, request 123e4567-e89b-12d3-a456-426614174000.
key: 9fceb02d0ae598e95dc970b74767f19372d61af8
idempotency_key = "123e4567-e89b-12d3-a456-426614174000"
password = os.environ["DB_PASSWORD"]
password = getpass()
connect(password=password, token=self.token, api_key=settings.api_key)
def login(password: str, token: Optional[str] = None):
password: SecretStr
DB_PASSWORD=$DB_PASSWORD API_KEY=${API_KEY} TOKEN=$(cat token) SECRET=%SECRET%
token: ${{ secrets.GITHUB_TOKEN }}
password: "{{ vault_db_password }}"
API_KEY=<your key> OTHER_API_KEY=your-api-key-here PASSWORD=******** SECRET=changeme
OPENAI_API_KEY=sk-... GITHUB_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
PASSWORD_FILE=/run/secrets/db PWD=/Users/app/src MAX_TOKENS=4096 password_min_length: 12
postgres://user:password@localhost/app or postgres://app:${PASSWORD}@db/app
http://localhost:5173/@vite/client and ssh://git@example.com:22/app.git
Authorization: Bearer $TOKEN, or Authorization: Bearer <token>, is bearer authentication.
The password is required, the token is expired and the secret is stored in Vault.
The password is hashed with argon2id. The password is base64-encoded. The password is SHA-256 hashed.
Reset the password to continue. Passwords must match. The key is to use utf8mb4.
"password": "Enter your password"
--- PASS: TestLogin2FA (0.01s), 12 pass, second pass: 1500ms
mysql -u root -p app && docker run -p 3306:3306 mysql && docker login --password-stdin
The task-runner-with-a-long-name uses sk-learn-compatible-estimators and npm_config_registry.
def sign(private_key: ed25519.Ed25519PrivateKey, secret: "###APP_SECRET###"):
"parse-passwd": "^1.0.0", golang.org/x/oauth2 v0.0.0-20180821212333-d2e6202438be/go.mod
Unable to add window -- token android.os.BinderProxy@40a5e5b0 is not valid
apiKey: process.env.S3_KEY, password = form.password1.data
Broke auth: 9fceb02d0ae598e95dc970b74767f19372d61af8
fingerprints: {src/login.py#User.check_password: 3fa4b2c19d0e, "lib/secret": "3fa4b2c19d0e"}
files: [bin/reset_password:10-24]
System.Core, Version=4.0.0.0, PublicKeyToken=b77a5c561934e089
if line.startswith("-----BEGIN PRIVATE KEY-----"):
Pass the password to psycopg2 as a keyword. Set it, then send the password to oauth2-proxy.
The password is single-use. The password is per-user. The admin password is out-of-date.
The password is lowercase. The password is bcrypt. The password is obsolete. The password is overkill.
The admin password is lowercase. The old password is obsolete. The root password is bcrypt.
The secret is S3-backed. The API key is EC2-specific. The secret is k8s-native.
Set the password to 12chars minimum, and the secret is 32bytes long.
BAD_PASSWORD = "Invalid name or password"
{"password": "Mot de passe", "new_password": "New password", "old_password": "The one to replace"}
password: ["required", "is too short"], secrets: [s3_backup], api_keys = [first1, second2]
password = os.environ["S3_LOGIN"] or getenv("EC2_LOGIN")
def login(password: str, host: str = "db1.internal"):
password (str, optional): SOCKS5 login
Choose "password" or "kerberos5", or the password or "magic link".
Rows are identified by "email", or identified by position.
""".strip().splitlines()
ORDINARY += [
    "password:\n  type: string2\n",
    "password:\nport2: 8080\n",
    "PASSWORD=\nHOST=db1.internal",
    "if not password:\n    continue\n",
    'class Password:\n    """what a user types in"""\n',
    '"""Ask for the password:"""\nresult = utf8mb4(text)\n',
    "What handles the password:\n- psycopg2\n- sqlite3\n",
    "secrets:\n  - db_password\n  - s3_backup\n",
    "The webhook secret is HMAC-SHA256. On the kiosk the password is numeric.",
    f"Token refresh was fixed in {made_up(40, HEX)}, see m-3k9x2abcde.",
    f"Payment pi_{made_up(24)} failed because the API key was revoked.",
    f"The OAuth client id is {made_up(32)}, and the next page token is {made_up(33)}.",
    "| User | Password |\n|---|---|\n| ci | generated |\n| dev | Vault |",
    "The admin runs postgres15 / pgbouncer, and the secret lives in vault01.",
]


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
@pytest.mark.parametrize(
    "place", ["@@", "Use @@.", r'"one\n@@\n"', "\x1b[32m@@\x1b[0m", "密钥@@です", "a%3D@@"]
)
def test_a_vendors_token_is_masked_wherever_it_stands(kind, token, place):
    assert mask(place.replace("@@", token)) == (place.replace("@@", MASK), [kind])


@pytest.mark.parametrize("place", PLACES)
def test_a_password_is_masked_and_its_surroundings_stay(place):
    for secret in (PASSWORD, "hunter" + "22", made_up(32, HEX)):
        masked, kinds = mask(place.replace("@@", secret, 1))
        assert masked == place.replace("@@", MASK, 1)
        assert kinds
        assert mask(masked) == (masked, [])


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("DB_PASSWORD=@@\r\nPORT=1", "swordfish"),
        ("db:\n  password: @@\n  port: 1", "swordfish"),
        ("The staging password is @@.", "swordfish"),
        ("The password for staging is @@.", "swordfish"),
        ("The password is `@@`.", "swordfish"),
        ("The password is @@.", "swordfish"),
        ("The password is @@.", "correct-horse-battery-staple"),
        ("The password is @@.", "hunter" + "2"),
        ("password: @@", "blue-falcon"),
        ("password: @@", "elephant"),
        ("password:\n  @@", "swordfish"),
        ("<password>@@</password>", "swordfish"),
        ('process.env.DB_PASSWORD || "@@"', "swordfish"),
        ('passphrase = "@@"', "correct horse battery staple"),
        ('DB_PASSWORD="@@"', "My dog has 3 fleas"),
        ('SECRET_KEY="@@"', "The dog has fleas."),
        ('{"password": "@@"}', "My dog has fleas"),
        ('secret = """\n@@\n"""', f"{made_up(64)}\n{made_up(20)}"),
        ('api_key = SecretStr("@@")', made_up(24)),
        ("api_keys: [@@]", made_up(24)),
        ("Here is the API key:\n@@\n", made_up(24)),
        ("Send the password to @@ now", made_up(24)),
        ("ALTER USER app IDENTIFIED BY @@;", PASSWORD),
        ('password: "@@"', 'a1\\"b2 c3'),
        ("PASSWORD=@@", "p&ss;w0rd,#1"),
        ("- name: DB_PASSWORD\n  value: @@", PASSWORD),
        ("mongodb+srv://app:@@@cluster.example.com/app", "p@ss/w0rd#1"),
        ("https://@@@example.com/app.git", made_up(40, HEX)),
        ("aws_secret_access_key = @@", f"{made_up(13)}/{made_up(7)}+{made_up(18)}"),
        ("HEROKU_API_KEY=@@", UUID),
        ("token: @@", made_up(40, HEX)),
        ("DB_PASSWORD=@@", "supersecret"),
        ("DB_PASSWORD=@@", "Abc(12'x<y"),
        ("password: |\n  @@\n", PASSWORD),
        ("password: @@", "пароль" + "123"),
        ("ALTER ROLE app WITH PASSWORD '@@';", "swordfish"),
        ('requests.get(url, auth=("app", "@@"))', PASSWORD),
        ("curl -b '@@' example.com", f"sid={made_up(26)}"),
        ("GITHUB_TOKEN_READONLY=@@", made_up(24)),
        ("MAPS_KEY=@@", made_up(32)),
        ("SESSION_SECRET=@@", made_up(5000)),
        ("AccountName=app;AccountKey=@@;EndpointSuffix=example.com", made_up(86) + "=="),
        ('curl -H "Authorization: Basic @@" example.com', made_up(14) + "=="),
        ('{"Authorization": "Bearer @@"}', made_up(30)),
        ("X-Api-Key: @@", made_up(24)),
        ("Cookie: @@\nAccept: */*", f"theme=dark; sid={made_up(26)}"),
        ("Set-Cookie: @@; Path=/; HttpOnly", f"sid={made_up(26)}"),
        ("https://hooks.slack.com/services/@@", f"T{made_up(8)}/B{made_up(9)}/{made_up(24)}"),
        ("https://example.com/a?X-Amz-Signature=@@&b=1", made_up(64, HEX)),
    ],
    ids=lambda value: value[:20],
)
def test_secrets_of_other_shapes_are_masked_whole(place, secret):
    assert mask(place.replace("@@", secret, 1))[0] == place.replace("@@", MASK, 1)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", "\n    ", " ", '\\n" +\n  "', "\n-", "\n  12\t"])
def test_a_private_key_is_masked_with_its_body(newline):
    key = newline.join([BEGIN, *KEY_LINES, END])
    assert mask(f"before {key} after") == (f"before {MASK} after", ["private key"])


@pytest.mark.parametrize(
    "lines",
    [
        [BEGIN, *KEY_LINES[:2], KEY_LINES[2][:9]],
        [*KEY_LINES, END],
        [BEGIN, "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC," + made_up(32, HEX), "", *KEY_LINES, END],
    ],
    ids=["no end", "no beginning", "encrypted"],
)
def test_part_of_a_private_key_is_masked_and_the_prose_around_it_stays(lines):
    assert (
        mask("\n".join(["It printed:", *lines, "and then stopped."]))[0]
        == f"It printed:\n{MASK}\nand then stopped."
    )


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_stays(text):
    assert mask(text) == (text, [])


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("The password is `@@` on the old box.", "k#9(Lm=2;xQ"),
        ("Log in with admin / @@ there", "Autumn" + "2026"),
        ("Jenkins is on :8080, ops / @@", PASSWORD),
        ("| env | user | password |\n|---|---|---|\n| dev | app01 | @@ |\n| qa | app02 | @@ |", "grapefruit"),
        ("name,token\nci,@@\n", made_up(40, HEX)),
        ("The signing secret:\n\n```text\n@@\n```\nFixed in " + made_up(40, HEX)[::-1], made_up(64, HEX)),
        ('api_keys = {"prod": "@@", "dev": "@@"}', made_up(32, HEX)),
        ("passwords:\n  dana: @@\nhost: replica01", "Maple" + "2024"),
        ("APP_KEY=@@", "keyboardcat" + "99"),
        ("flyway -user=app -password=@@ migrate", "Migr8" + "Now"),
        ("ldapsearch -x -D cn=admin -w @@ -b dc=corp", "ldapadmin"),
        ("sometool connect -u ops -p @@ db.internal", "Harbor" + "2031"),
        ("A vendor that nobody lists wants @@ here.", "acme_live_" + made_up(36)),
        ("Use @@ as the password.", "Lantern" + "88"),
        ("数据库密码是@@，不要外传", PASSWORD),
    ],
    ids=lambda value: value[:20],
)
def test_a_secret_is_known_by_its_shape_and_what_stands_near_it(place, secret):
    assert mask(place.replace("@@", secret))[0] == place.replace("@@", MASK)


def test_find_gives_one_span_for_a_secret_that_several_rules_know():
    text = f"İstanbul: GITHUB_TOKEN={GITHUB} password={PASSWORD}"
    found = [(text[start:end], kind) for start, end, kind in find(text)]
    assert found == [(GITHUB, "GitHub token"), (PASSWORD, "password")]


def test_nested_values_and_keys_are_masked_without_changing_the_original():
    event = {
        "env": {"api_key": made_up(20), "password": 12345678, "max_tokens": 4096, "token": "$TOKEN"},
        "headers": {"Authorization": "Basic " + made_up(12), "Cookie": "sid=" + made_up(20)},
        "calls": [("push", GITHUB), {GITHUB: None}, True],
        "argv": ["deploy", "--password", PASSWORD],
        "passphrase": 'a"b\\' + PASSWORD,
    }
    original = json.dumps(event)
    masked, kinds = mask_all(event)
    assert masked == {
        "env": {"api_key": MASK, "password": MASK, "max_tokens": 4096, "token": "$TOKEN"},
        "headers": {"Authorization": f"Basic {MASK}", "Cookie": MASK},
        "calls": [("push", MASK), {MASK: None}, True],
        "argv": ["deploy", "--password", MASK],
        "passphrase": MASK,
    }
    assert kinds == ["assigned secret", "password", "authorization", "cookie", "GitHub token"]
    assert json.dumps(event) == original
    assert mask_all(masked) == (masked, [])


@pytest.mark.parametrize("place", ['api_keys = ["@@", "@@"]', "api_keys:\n  - @@\n  - @@\n"])
def test_every_item_of_a_list_is_masked(place):
    assert mask(place.replace("@@", made_up(16)))[0] == place.replace("@@", MASK)


@pytest.mark.parametrize(
    ("name", "value"),
    [("name", "value"), ("key", "value"), ("Name", "Value"), ("ParameterKey", "ParameterValue")],
)
def test_a_pairs_value_counts_as_given_to_its_name(name, value):
    def pairs(secret):
        return {"env": [{value: secret, name: "DB_PASSWORD"}, {name: "HOST", value: "db1.internal"}]}

    assert mask_all(pairs(PASSWORD)) == (pairs(MASK), ["password"])


def test_a_key_that_names_a_secret_outweighs_its_pair():
    assert mask_all({"secret_name": "db", "secret_value": made_up(24)})[0]["secret_value"] == MASK


def test_an_anchor_named_like_a_secret_keeps_its_fingerprint():
    header = {"fingerprints": {"src/login.py#check_password": made_up(12, HEX)}}
    assert mask_all(header) == (header, [])


def test_masking_twice_changes_nothing_however_the_text_is_cut_and_joined():
    chance = random.Random(1)
    pieces = [place.replace("@@", PASSWORD, 1) for place in PLACES] + [token for _, token in TOKENS]
    pieces += [*ORDINARY, BEGIN, END, *KEY_LINES, MASK]
    for _ in range(2000):
        cut = [piece[: chance.randint(1, 2 * len(piece))] for piece in chance.choices(pieces, k=5)]
        masked, _ = mask(chance.choice(["", " ", "\n", '"', "="]).join(cut))
        assert mask(masked) == (masked, [])


def test_a_hook_loads_nothing_but_re():
    code = (
        "import re, sys; before = set(sys.modules); from oakgit.redaction import mask;"
        "mask('key=1'); print(*sorted(set(sys.modules) - before - {'__future__'}))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in loaded if not name.startswith("oakgit.redaction")] == ["oakgit"]


@pytest.mark.parametrize("secret", [f"{made_up(14)}.atlasv1.{made_up(67)}", f"{made_up(3)}8Q~{made_up(34)}"])
def test_a_token_that_is_marked_in_its_middle(secret):
    assert mask(f"Deploy with {secret} today")[0] == f"Deploy with {MASK} today"


def test_a_word_with_a_digit_in_a_column_of_passwords_is_masked():
    table = "| Host | Password |\n|---|---|\n| nas-1 | @@ |\n| nas-2 | none |"
    assert mask(table.replace("@@", "N4s-box" + "-one"))[0] == table.replace("@@", MASK)
