// Words of which field names are commonly made. A key that holds only these tells nothing about anyone's data.
// Words that are also common names of people or places, such as "bill" and "mark", are left out on purpose.
const WORDS = `
about abstract accept access account accuracy action active activity actor actual add addition additional address
admin affect after age agent aggregate alert algorithm alias all allow alt altitude amount analysis ancestor annotation answer
api app application approval approve approver archive area arg argument array article artifact artist as asset assign
assignee assignment association at attachment attempt attendee attr attribute audio audit auth author auto availability
available avatar average avg back backup balance bank barcode base base64 batch be before begin behind billing binary bio
birth bit blob block board body book booking bool boolean bot bottom bound box branch brand browser bucket budget build
business button buyer by byte cache calendar call campaign can cancel cancelled capacity caption card carrier cart case
catalog category cc cell cent center change channel chapter char character charge chart chat check checksum child
children choice chunk cid citation city class click client clone close closed cloud cluster code col collection color
colour column command comment commit committed committer company complete completion component condition confidence config
configuration confirm conflict connection console contact container content context contract conversation cookie
coordinate copy core cost count counter country coupon course cover coverage cpu create creation creator credit currency
current cursor custom customer daily dashboard data database dataset date datetime day db deadline deal debit debug
default definition degree delay delete deletion delivery delta department dependency deployment depth desc description
dest destination detail device dflt diff difference digest dimension dir direction directory disable discount disk
display distance doc document domain done download draft driver dst due duration edge edit editor elapsed element
elevation email embedding emoji employee empty enable encoding end endpoint engine entity entry env environment epoch err
error estimate eta etag event exception exchange exist exit expected expense expiration expire expiry ext extension
external extra fail failure family favorite feature fee feed field file filename filter final finish first flag flight
folder follower following font for forecast fork form format found frame free frequency from full function gb gender
genre geo geometry gid global goal grade graph gross group guest guid hand handle has hash head header heading headline
health height hidden high highlight hint history hit home homepage host hostname hour href html http humidity icon id
identifier idx image in inactive include incomplete index info initial input insert insertion instance interval inventory
invoice ip ipv4 ipv6 is isbn iso issue issuer item iteration job join json kb key keyword kg kind km label lang language
last lat latency latest latitude layer lead left legacy len length level library license like limit line line1 line2 link
list live lng load local locale location lock log login logo lon long longitude low main manager margin markdown market
match max maximum mb md5 mean media median meeting member memo memory mention menu merge message meta metadata meter method
metric middle milestone mime mimetype min minimum minute missing mobile mode model modified module month monthly more ms
msg mtime name namespace net network new next no node not note notification notnull num number object observation of
offset ok old on online open operation operator option optional order org organization origin original os other out
outcome output overview owner p50 p90 p95 p99 package page pagination paid param parameter parent part partial
participant pass password patch path pattern payload payment pct pending people per percent percentage period permalink
permission person phase phone photo picture pid pin pipeline pk place plain plan platform player pod point policy pool
population port position post postal postcode precipitation prefix pressure prev preview previous price primary priority
private probability problem process product profile progress project prompt property protect protocol provider public
publish publisher pull purchase push qty quality quantity quarter query question queue quota quote radius rain range rank
rate rating ratio raw reaction read ready real reason receipt receive recent recipient record ref reference refund region
relation relationship release relevance remaining remote remove rename repeat replica reply repo report reporter repository
request require reservation reserve resolution resolve resource response result retry return revenue review reviewer
revision right risk role room root route row rule run running runtime salary sale sample scale schedule schema scope score
screen search season seat sec second secret section security segment select self seller send sender sent seq sequence
serial series server service session set setting severity sha sha1 sha256 share sheet shipment shipping shop short sign
signature since site size skip sku slot slug snapshot snippet sort source space span spec speed sprint sql src ssh stack
stage staged standard star stargazer start stat state statement static statistic status stderr stdout step stock stop
storage store story stream street string style sub subject subscriber subscription subtotal success suffix sum summary
supplier support symbol sync system tab table tag target task tax team temp temperature template tenant term test text
theme thread threshold thumbnail ticker ticket tier time timeline timeout timestamp timezone title to today token tool top
topic total trace track tracking transaction transfer tree trigger truncate ts ttl type tz uid unique unit unknown unmerged unread unstaged
until untracked up update upload uptime uri url usage usd use used user username utc uuid val valid value variable variant vendor
venue verified version video view visibility visible visit volume vote waiting warehouse warning watcher weather web
webhook website week weekday weight width wind window with word work worker workflow workspace write x y year z zip zone`;

export const FIELD_WORDS: ReadonlySet<string> = new Set(WORDS.trim().split(/\s+/));
