-- T1,n40,0 - 2 - 2(0.0%) win black : white = 0.0% : 100.0%
-- T1,n40,0 - 2 - 0(0.0%) win black : white = 0.0% : 0.0%
-- T1,n40,1 - 1 - 0(100.0%) win black : white = 0.0% : 100.0%
-- T1,n40,0 - 4 - 0(0.0%) win black : white = 0.0% : 0.0%
INSERT INTO "audits" VALUES(6,0,2.30340001508011482656e-02);
INSERT INTO "audits" VALUES(9,0,2.76209998446574900299e-02);
INSERT INTO "audits" VALUES(11,0,2.49279999025020515546e-02);
INSERT INTO "commands" VALUES(1,'0.1.0','[match]
mode = "peak"
time = "n40"
games = 4
hash = 1
openings = "book.sfen"

[engines.base]
command = "./engine"

[engines.new]
extends = "base"
snapshots = "eval/*"

[adjudication]
draw_score = 5
draw_moves = 1
draw_after = 0
audit = 0.5
','{"slots": 1}',1.79908118789880061148e+09,1.79908118889195561404e+09,'done',1,0,1.96135379997031122911e-02,0.0);
INSERT INTO "games" VALUES(1,1,3,2,0,13,2,-7318814328604587721,1,1,2.42659998548333533108e-02,0.0,40,0,0.0,1,2.60279998656187672168e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(2,1,2,3,0,13,2,-1767484964523596511,1,1,2.89129998236603569239e-02,0.0,40,0,0.0,1,2.37159999869618332013e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(3,2,3,2,0,13,2,5054820405298734411,1,1,8.82310000633879099041e-02,0.0,40,0,0.0,1,2.78509999134257668629e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(4,2,2,3,0,13,2,8447697056650723206,1,1,1.6849249998358573066e+00,0.0,40,0,0.0,1,4.80219998735265107825e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(5,3,3,1,0,13,2,3855443715954154944,1,1,2.76010000561655033379e-02,0.0,40,0,0.0,1,3.52305699993848975282e+00,0.0,40,0,0.0);
INSERT INTO "games" VALUES(6,3,1,3,-1,2,2,1023326618060155622,1,2,5.12060000801284331828e-02,0.0,80,0,0.0,1,4.43960000211518490687e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(7,4,2,1,0,13,2,1448805543168221283,1,1,2.66700001247954787686e-02,0.0,40,0,0.0,1,2.21929999497660901397e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(8,4,1,2,0,13,2,-5089078485122889729,1,1,1.99900000552588608115e-02,0.0,40,0,0.0,1,2.76209998446574900299e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(9,5,3,1,-1,2,2,7361606077333161402,1,2,1.08661999774994910694e-01,0.0,80,0,0.0,1,5.01650001751841045916e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(10,5,1,3,0,13,2,-3358847360183712575,1,1,2.638000000843021553e-02,0.0,40,0,0.0,1,2.64690002040879335254e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(11,6,3,1,-1,2,2,7361606077333161402,0,2,0.0553239999590005,0.0,80,0,0.0,1,2.42260000504757044836e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(12,6,1,3,0,13,2,-3358847360183712575,0,1,2.5738999966051778756e-02,0.0,40,0,0.0,1,2.56379998972988687455e-02,0.0,40,0,0.0);
INSERT INTO "hosts" VALUES(1,'host',1.0,0);
INSERT INTO "pairings" VALUES(1,3,2,0);
INSERT INTO "pairings" VALUES(2,3,1,0);
INSERT INTO "pairings" VALUES(3,2,1,0);
INSERT INTO "pairings" VALUES(4,3,1,1);
INSERT INTO "pairs" VALUES(1,1,0,0,1,1.79908118867294669149e+09,0);
INSERT INTO "pairs" VALUES(2,1,1,1,1,1.79908118869674897195e+09,0);
INSERT INTO "pairs" VALUES(3,2,0,0,1,1.79908118871741223333e+09,0);
INSERT INTO "pairs" VALUES(4,3,0,0,1,1.79908118871764874458e+09,0);
INSERT INTO "pairs" VALUES(5,4,0,2,1,1.79908118876088786129e+09,0);
INSERT INTO "pairs" VALUES(6,4,1,2,1,1.79908118876104116444e+09,0);
INSERT INTO "players" VALUES(1,1,'base','24aa18e7ebb126c70d8b5e63deacf98835e0667f6fe8b8a151ac58c720c45b11','base','',0,1,'{"command": ["/project/engine"], "snapshot": null, "files": {"/project/engine": "9272e9b43c8fcb3f390f641106ddb18b13636949f956e052934fa20bc71e1953"}, "threads": 1, "hash": 1, "ponder": false, "env": [], "engine_id": "", "options": {}, "load_s": 0.057, "memory_mb": 2, "limit": "n40"}',NULL);
INSERT INTO "players" VALUES(2,1,'new/1','d4f9d87847fd12df3e3883fc1f13325da8cc55d9dbecbe1797da1b8b8fd5a31d','new/1','new',1,1,'{"command": ["/project/engine"], "snapshot": "/project/eval/1", "files": {"/project/engine": "9272e9b43c8fcb3f390f641106ddb18b13636949f956e052934fa20bc71e1953", "/project/eval/1": "77a2f7456fd666587b03871238489507f79536ec9944142c69f5ec1895a0c8c1"}, "threads": 1, "hash": 1, "ponder": false, "env": [], "engine_id": "", "options": {"EvalDir": "/project/eval/1"}, "load_s": 0.016, "memory_mb": 2, "limit": "n40"}',NULL);
INSERT INTO "players" VALUES(3,1,'new/2','c305b7742a0ff8f13961b1b65c84637c9d453fe99fc83f5b1ad671a43ff6494e','new/2','new',2,1,'{"command": ["/project/engine"], "snapshot": "/project/eval/2", "files": {"/project/engine": "9272e9b43c8fcb3f390f641106ddb18b13636949f956e052934fa20bc71e1953", "/project/eval/2": "6f1401045413400446e882e464424e0b94f870cd1da1527473f3ac7281d154d0"}, "threads": 1, "hash": 1, "ponder": false, "env": [], "engine_id": "", "options": {"EvalDir": "/project/eval/2"}, "load_s": 0.02, "memory_mb": 2, "limit": "n40"}',NULL);
INSERT INTO "records" VALUES(1,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'7DC9C63C0200000003002800000000000000AC38D53C0100000003002800000000000000','');
INSERT INTO "records" VALUES(2,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'F5DAEC3C01000000030028000000000000000F48C23C0200000003002800000000000000','');
INSERT INTO "records" VALUES(3,'startpos moves 7g7f 3c3d','1g1f 1c1d',X'74B2B43D0200000003002800000000000000C827E43C0100000003002800000000000000','');
INSERT INTO "records" VALUES(4,'startpos moves 7g7f 3c3d','1g1f 1c1d',X'9FABD73F0100000003002800000000000000B7B2443D0200000003002800000000000000','');
INSERT INTO "records" VALUES(5,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'7E1BE23C0200000003002800000000000000C47961400000000003002800000000000000','');
INSERT INTO "records" VALUES(6,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'F7C8E63C000000000300280000000000000095D8353D0200000003002800000000000000CDB1BC3C0000000003002800000000000000','');
INSERT INTO "records" VALUES(7,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'0B7BDA3C010000000300280000000000000018CEB53C0000000003002800000000000000','');
INSERT INTO "records" VALUES(8,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'12C2A33C00000000030028000000000000006F45E23C0100000003002800000000000000','');
INSERT INTO "records" VALUES(9,'startpos moves 5g5f 3c3d','1g1f 1c1d',X'D3F8A53D0200000003002800000000000000D1794D3D00000000030028000000000000006F45E23C0200000003002800000000000000','');
INSERT INTO "records" VALUES(10,'startpos moves 5g5f 3c3d','1g1f 1c1d',X'DF1AD83C000000000300280000000000000084D5D83C0200000003002800000000000000','');
INSERT INTO "records" VALUES(11,'startpos moves 5g5f 3c3d','1g1f 1c1d',X'0801F93C02000000030028000000000000009B75C63C0000000003002800000000000000CE35CC3C0200000003002800000000000000','');
INSERT INTO "records" VALUES(12,'startpos moves 5g5f 3c3d','1g1f 1c1d',X'98DAD23C0000000003002800000000000000C806D23C0200000003002800000000000000','');
INSERT INTO "series" VALUES(1,'n40','39090436163307dae570cbc16fd58c4d22271a92e6b21b7e4a93199aae903c64','{"max_plies": 320, "margin_ms": 500, "move_timeout_s": 120.0, "declaration": "27-point", "adjudication": {"resign_score": null, "resign_moves": 3, "draw_score": 5, "draw_moves": 1, "draw_after": 0, "mate": false, "audit": 0.5}, "reference_nps": null, "seed": 0, "book": "765203ae435be535e6487951efd89fd5e37b40c47db3d7d0c8f912041299741b", "book_path": "book.sfen", "book_size": 3, "opening_plies": null}','peak',1,1,'{"best": "new/2", "best_snapshot": "new/2", "baseline_wins": false, "phase": "done", "stopped_by": "budget", "decided": false, "reason": "The search stopped undecided at the games that a gauntlet would have played: it expects to be 28.6 Elo from the best snapshot, and 3 is allowed.", "probabilities": {"new/1": 0.291015625, "new/2": 0.263916015625, "base": 0.445068359375}, "estimates": {"new/1": {"elo": 0.0, "low": -459.0267469717095, "high": 462.78662981734897}, "new/2": {"elo": 0.0, "low": -441.3989401579745, "high": 428.7877569399324}, "base": {"elo": 0.0, "low": 0.0, "high": 0.0}}, "expected_loss": 28.592561921617627, "search_games": 8, "confirmation_games": 4, "gauntlet_games": 8, "games_saved": -4}');
