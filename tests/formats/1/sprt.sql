-- T1,n40,0 - 4 - 0(0.0%) win black : white = 0.0% : 0.0%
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
snapshots = "eval/1"

[adjudication]
draw_score = 5
draw_moves = 1
draw_after = 0
audit = 0.5
','{"slots": 1}',1.79908119291902279853e+09,1.79908119328922820089e+09,'done',1,0,1.6826409998884628294e-03,0.0);
INSERT INTO "games" VALUES(1,1,2,1,0,13,2,-1767484964523596511,1,1,3.44019999829470179975e-02,0.0,40,0,0.0,1,3.57829999302339274436e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(2,1,1,2,0,13,2,8815832241484639843,1,1,2.39460000557301100343e-02,0.0,40,0,0.0,1,2.41660000028787180781e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(3,2,2,1,0,13,2,8447697056650723206,1,1,2.21130001136771170422e-02,0.0,40,0,0.0,1,2.29039999339875066652e-02,0.0,40,0,0.0);
INSERT INTO "games" VALUES(4,2,1,2,0,13,2,1461537472085021512,1,1,1.99889998384605860337e-02,0.0,40,0,0.0,1,2.91740000193385640159e-02,0.0,40,0,0.0);
INSERT INTO "hosts" VALUES(1,'host',1.0,0);
INSERT INTO "pairings" VALUES(1,2,1,0);
INSERT INTO "pairs" VALUES(1,1,0,0,1,1.79908119323356032372e+09,0);
INSERT INTO "pairs" VALUES(2,1,1,1,1,1.79908119325434422489e+09,0);
INSERT INTO "players" VALUES(1,1,'base','24aa18e7ebb126c70d8b5e63deacf98835e0667f6fe8b8a151ac58c720c45b11','base','',0,1,'{"command": ["/project/engine"], "snapshot": null, "files": {"/project/engine": "9272e9b43c8fcb3f390f641106ddb18b13636949f956e052934fa20bc71e1953"}, "threads": 1, "hash": 1, "ponder": false, "env": [], "engine_id": "", "options": {}, "load_s": 0.007, "memory_mb": 2, "limit": "n40"}',NULL);
INSERT INTO "players" VALUES(2,1,'new/1','d4f9d87847fd12df3e3883fc1f13325da8cc55d9dbecbe1797da1b8b8fd5a31d','new/1','new',1,1,'{"command": ["/project/engine"], "snapshot": "/project/eval/1", "files": {"/project/engine": "9272e9b43c8fcb3f390f641106ddb18b13636949f956e052934fa20bc71e1953", "/project/eval/1": "77a2f7456fd666587b03871238489507f79536ec9944142c69f5ec1895a0c8c1"}, "threads": 1, "hash": 1, "ponder": false, "env": [], "engine_id": "", "options": {"EvalDir": "/project/eval/1"}, "load_s": 0.006, "memory_mb": 2, "limit": "n40"}',NULL);
INSERT INTO "records" VALUES(1,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'1DE90C3D01000000030028000000000000003291123D0000000003002800000000000000','');
INSERT INTO "records" VALUES(2,'startpos moves 2g2f 3c3d','1g1f 1c1d',X'672AC43C0000000003002800000000000000C6F7C53C0100000003002800000000000000','');
INSERT INTO "records" VALUES(3,'startpos moves 7g7f 3c3d','1g1f 1c1d',X'5326B53C01000000030028000000000000002BA1BB3C0000000003002800000000000000','');
INSERT INTO "records" VALUES(4,'startpos moves 7g7f 3c3d','1g1f 1c1d',X'F9BFA33C000000000300280000000000000050FEEE3C0100000003002800000000000000','');
INSERT INTO "series" VALUES(1,'n40','39090436163307dae570cbc16fd58c4d22271a92e6b21b7e4a93199aae903c64','{"max_plies": 320, "margin_ms": 500, "move_timeout_s": 120.0, "declaration": "27-point", "adjudication": {"resign_score": null, "resign_moves": 3, "draw_score": 5, "draw_moves": 1, "draw_after": 0, "mate": false, "audit": 0.5}, "reference_nps": null, "seed": 0, "book": "765203ae435be535e6487951efd89fd5e37b40c47db3d7d0c8f912041299741b", "book_path": "book.sfen", "book_size": 3, "opening_plies": null}','sprt',1,1,'{"accepted": null, "reason": "The cap of 4 games came before a decision. Raise `games` above 4 to go on.", "player": "new/1", "opponent": "base", "llr": -0.0004439516748308979, "lower_bound": -2.9444389791664403, "upper_bound": 2.9444389791664403, "model": "normalized", "elo0": 0, "elo1": 5, "alpha": 0.05, "beta": 0.05, "pairs": 2, "rounds": 2, "pentanomial": [0, 0, 2, 0, 0]}');
