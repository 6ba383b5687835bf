-- T1,n40,2 - 2 - 0(100.0%) win black : white = 0.0% : 100.0%
INSERT INTO "audits" VALUES(2,0,2.07409993890905752778e-02);
INSERT INTO "audits" VALUES(4,0,1.22515800012479303404e+00);
INSERT INTO "commands" VALUES(1,'0.1.0','[match]
mode = "sprt"
time = "n40"
games = 4
hash = 1
openings = "book.sfen"

[engines.base]
command = "./engine"

[engines.new]
extends = "base"
command = ["./engine", "new"]

[adjudication]
draw_score = 5
draw_moves = 1
draw_after = 0
audit = 0.5
','{"slots": 1}',1.79908577670079684257e+09,1.79908577709114480018e+09,'done',1,0,2.80791100067290244624e-03,0.0);
INSERT INTO "games" VALUES(1,1,2,1,0,13,2,-1767484964523596511,1,1,3.81969994123210199177e-02,0.0,40,0,0.0,1,3.53219993485254235565e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(2,1,1,2,-1,2,2,8815832241484639843,1,2,3.96789992009871639311e-02,0.0,80,0,0.0,1,2.03600002350867725908e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(3,2,2,1,0,13,2,8447697056650723206,1,1,2.49470003836904652416e-02,0.0,40,0,0.0,1,2.4507000489393249154e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(4,2,1,2,-1,2,2,1461537472085021512,1,2,1.24385600065579637885e+00,0.0,80,0,0.0,1,2.01899993044207803905e-02,0.0,40,0,0.0);
INSERT INTO "hosts" VALUES(1,'host',1.0,0);
INSERT INTO "pairings" VALUES(1,2,1,0);
INSERT INTO "pairs" VALUES(1,1,0,0,1,1.7990857770254909992e+09,0);
INSERT INTO "pairs" VALUES(2,1,1,1,1,1.7990857770501754284e+09,0);
INSERT INTO "players" VALUES(1,1,'base','24aa18e7ebb126c70d8b5e63deacf98835e0667f6fe8b8a151ac58c720c45b11','base','',0,1,'{"command": ["/project/engine"], "snapshot": null, "files": {"/project/engine": "9272e9b43c8fcb3f390f641106ddb18b13636949f956e052934fa20bc71e1953"}, "threads": 1, "hash": 1, "ponder": false, "env": [], "engine_id": "", "options": {}, "load_s": 0.007, "memory_mb": 2, "limit": "n40"}',NULL);
INSERT INTO "players" VALUES(2,1,'new','7072bfb16533f9c4afcd85b75af88caa9f2335f0f2576989405b66c2b98ed352','new','',1,1,'{"command": ["/project/engine", "new"], "snapshot": null, "files": {"/project/engine": "9272e9b43c8fcb3f390f641106ddb18b13636949f956e052934fa20bc71e1953"}, "threads": 1, "hash": 1, "ponder": false, "env": [], "engine_id": "", "options": {}, "load_s": 0.01, "memory_mb": 2, "limit": "n40"}',NULL);
INSERT INTO "records" VALUES(1,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'75741C3D0000000003002800000000000000CDAD103D0000000003002800000000000000','');
INSERT INTO "records" VALUES(2,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'DD239B3C000000000300280000000000000004CAA63C000000000300280000000000000007E9A93C0000000003002800000000000000','');
INSERT INTO "records" VALUES(3,'startpos moves 7g7f 3c3d','1g1f 1c1d',X'A75DCC3C0000000003002800000000000000E8C2C83C0000000003002800000000000000','');
INSERT INTO "records" VALUES(4,'startpos moves 7g7f 3c3d','1g1f 1c1d',X'8D2C993C00000000030028000000000000007F65A53C0000000003002800000000000000FAD19C3F0000000003002800000000000000','');
INSERT INTO "series" VALUES(1,'n40','39090436163307dae570cbc16fd58c4d22271a92e6b21b7e4a93199aae903c64','{"max_plies": 320, "margin_ms": 500, "move_timeout_s": 120.0, "declaration": "27-point", "adjudication": {"resign_score": null, "resign_moves": 3, "draw_score": 5, "draw_moves": 1, "draw_after": 0, "mate": false, "audit": 0.5}, "reference_nps": null, "seed": 0, "book": "765203ae435be535e6487951efd89fd5e37b40c47db3d7d0c8f912041299741b", "book_path": "book.sfen", "book_size": 3, "opening_plies": null}','sprt',1,1,'{"accepted": null, "reason": "The cap of 4 games came before a decision. Raise `games` above 4 to go on.", "player": "new", "opponent": "base", "llr": 0.028367219458595515, "lower_bound": -2.9444389791664403, "upper_bound": 2.9444389791664403, "model": "normalized", "elo0": 0, "elo1": 5, "alpha": 0.05, "beta": 0.05, "pairs": 2, "rounds": 2, "pentanomial": [0, 0, 0, 2, 0]}');
