BEGIN TRANSACTION;
CREATE TABLE categories (
    id INTEGER PRIMARY KEY,
    name TEXT UNIQUE NOT NULL,
    description TEXT
);
INSERT INTO "categories" VALUES(1,'recon','Reconnaissance & Scanning');
INSERT INTO "categories" VALUES(2,'web','Web Application Testing');
INSERT INTO "categories" VALUES(3,'ad','Active Directory');
INSERT INTO "categories" VALUES(4,'smb','SMB/File Shares');
INSERT INTO "categories" VALUES(5,'wifi','Wireless Attacks');
INSERT INTO "categories" VALUES(6,'privesc','Privilege Escalation');
INSERT INTO "categories" VALUES(7,'creds','Credential Attacks');
INSERT INTO "categories" VALUES(8,'shells','Shells & Payloads');
INSERT INTO "categories" VALUES(9,'pivot','Pivoting & Tunneling');
INSERT INTO "categories" VALUES(10,'database','Database Access');
INSERT INTO "categories" VALUES(11,'pwn','Binary Exploitation');
INSERT INTO "categories" VALUES(12,'reversing','Reverse Engineering');
INSERT INTO "categories" VALUES(13,'crypto_tools','Cryptographic Analysis');
INSERT INTO "categories" VALUES(14,'mobile','Mobile Security');
INSERT INTO "categories" VALUES(15,'emulation','CPU Emulation');
INSERT INTO "categories" VALUES(16,'blockchain','Smart Contract Analysis');
INSERT INTO "categories" VALUES(17,'hardware','Hardware Hacking');
INSERT INTO "categories" VALUES(18,'dfir','Digital Forensics');
INSERT INTO "categories" VALUES(19,'log_analysis','Log Analysis (SIEM)');
INSERT INTO "categories" VALUES(20,'network_forensics','Network Forensics');
INSERT INTO "categories" VALUES(21,'disk_forensics','Disk Artifact Analysis');
INSERT INTO "categories" VALUES(22,'memory_forensics','Memory Forensics');
INSERT INTO "categories" VALUES(23,'malware','Malware Analysis');
INSERT INTO "categories" VALUES(24,'cloud_forensics','Cloud Investigation');
INSERT INTO "categories" VALUES(25,'osint','Open Source Intelligence');
INSERT INTO "categories" VALUES(26,'misc','Miscellaneous');
CREATE TABLE command_tags (
    command_id INTEGER,
    tag_id INTEGER,
    PRIMARY KEY (command_id, tag_id),
    FOREIGN KEY (command_id) REFERENCES commands(id),
    FOREIGN KEY (tag_id) REFERENCES tags(id)
);
CREATE TABLE commands (
    id INTEGER PRIMARY KEY,
    tool_id INTEGER,
    writeup_id INTEGER,
    raw_command TEXT NOT NULL,
    command_template TEXT,
    flags_used TEXT,
    purpose TEXT,
    context TEXT,
    source_section TEXT,
    shell_type TEXT DEFAULT 'bash',
    created_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP,
    FOREIGN KEY (tool_id) REFERENCES tools(id),
    FOREIGN KEY (writeup_id) REFERENCES writeups(id)
);
INSERT INTO "commands" VALUES(1,1,1,'mysql -u root -p@PASSWORD@ manifest','mysql -u root -p@PASSWORD@ manifest','["-u", "-p@PASSWORD@"]','Log in with the password from the backup.','Log in with the password from the backup.','Way in','bash','2026-12-25 21:00:21');
INSERT INTO "commands" VALUES(2,2,1,'nmap -sU quay','nmap -sU quay','["-sU"]',NULL,'','Scan','bash','2026-12-25 21:00:21');
INSERT INTO "commands" VALUES(3,3,2,'smbclient -L ferry.example','smbclient -L ferry.example','["-L"]','The ferry shares a timetable with guests.','The ferry shares a timetable with guests.','Moves','bash','2026-12-25 21:00:21');
INSERT INTO "commands" VALUES(4,2,3,'nmap -sV lighthouse.example','nmap -sV lighthouse.example','["-sV"]','The lighthouse listens on two ports.','The lighthouse listens on two ports.','Stays','bash','2026-12-25 21:00:21');
INSERT INTO "commands" VALUES(5,4,4,'snmpwalk buoy.example','snmpwalk buoy.example','[]','The buoy reports the swell every minute.','The buoy reports the swell every minute.','Buoy','bash','2026-12-25 21:00:22');
CREATE TABLE history_commands (
    id INTEGER PRIMARY KEY,
    command_hash TEXT UNIQUE NOT NULL,
    raw_command TEXT NOT NULL,
    sanitized_command TEXT NOT NULL,
    command_template TEXT,
    tool_id INTEGER,
    first_seen TIMESTAMP,
    last_seen TIMESTAMP,
    occurrence_count INTEGER DEFAULT 1,
    source_file TEXT,
    shell_type TEXT DEFAULT 'zsh',
    FOREIGN KEY (tool_id) REFERENCES tools(id)
);
INSERT INTO "history_commands" VALUES(1,'91df0835f97a7916','nmap -sC quay.example','nmap -sC quay.example','nmap -sC quay.example',2,'2023-11-14T22:13:20+00:00','2023-11-14T22:28:20+00:00',3,'@FOLDER@/zsh_history','zsh');
INSERT INTO "history_commands" VALUES(2,'dfe5e5335b2db2aa','curl -u pilot:@PASSWORD@ http://quay.example/','curl -u pilot:@PASSWORD@ http://quay.example/','curl -u pilot:@PASSWORD@ http://quay.example/',5,'2023-11-14T22:30:00+00:00','2023-11-14T22:30:00+00:00',1,'@FOLDER@/zsh_history','zsh');
INSERT INTO "history_commands" VALUES(3,'4dd8b17309e96387','cd finance','cd finance','cd finance',6,'2023-11-14T22:46:40+00:00','2023-11-14T22:46:40+00:00',1,'@FOLDER@/zsh_history','zsh');
INSERT INTO "history_commands" VALUES(4,'d2ca70901d03c901','hashcat -m 1000 tides.txt','hashcat -m 1000 tides.txt','hashcat -m 1000 tides.txt',7,NULL,NULL,1,'@FOLDER@/zsh_history','zsh');
CREATE TABLE scripts (
    id INTEGER PRIMARY KEY,
    writeup_id INTEGER,
    language TEXT NOT NULL,
    code TEXT NOT NULL,
    purpose TEXT,
    libraries_used TEXT,
    source_section TEXT,
    created_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP,
    FOREIGN KEY (writeup_id) REFERENCES writeups(id)
);
INSERT INTO "scripts" VALUES(1,1,'python','import requests

def main():
    reply = requests.get("http://harbour.example/status")
    print(reply.status_code)

main()','','["requests"]','Check','2026-12-25 21:00:21');
CREATE TABLE tags (
    id INTEGER PRIMARY KEY,
    name TEXT UNIQUE NOT NULL
);
INSERT INTO "tags" VALUES(1,'challenge');
INSERT INTO "tags" VALUES(2,'sqli');
INSERT INTO "tags" VALUES(3,'tides');
INSERT INTO "tags" VALUES(4,'web');
INSERT INTO "tags" VALUES(5,'box');
CREATE TABLE technique_writeups (
    technique_id INTEGER,
    writeup_id INTEGER,
    PRIMARY KEY (technique_id, writeup_id),
    FOREIGN KEY (technique_id) REFERENCES techniques(id),
    FOREIGN KEY (writeup_id) REFERENCES writeups(id)
);
INSERT INTO "technique_writeups" VALUES(1,1);
CREATE TABLE techniques (
    id INTEGER PRIMARY KEY,
    canonical_name TEXT UNIQUE NOT NULL,
    technique_type TEXT
);
INSERT INTO "techniques" VALUES(1,'SQL Injection','web');
CREATE TABLE tools (
    id INTEGER PRIMARY KEY,
    name TEXT UNIQUE NOT NULL,
    category_id INTEGER,
    description TEXT,
    FOREIGN KEY (category_id) REFERENCES categories(id)
);
INSERT INTO "tools" VALUES(1,'mysql',10,NULL);
INSERT INTO "tools" VALUES(2,'nmap',1,NULL);
INSERT INTO "tools" VALUES(3,'smbclient',4,NULL);
INSERT INTO "tools" VALUES(4,'snmpwalk',26,NULL);
INSERT INTO "tools" VALUES(5,'curl',2,NULL);
INSERT INTO "tools" VALUES(6,'cd',26,NULL);
INSERT INTO "tools" VALUES(7,'hashcat',7,NULL);
CREATE TABLE writeup_chunks (
    id INTEGER PRIMARY KEY,
    writeup_id INTEGER NOT NULL,
    section TEXT,
    content TEXT NOT NULL,
    chunk_index INTEGER NOT NULL,
    FOREIGN KEY (writeup_id) REFERENCES writeups(id)
);
INSERT INTO "writeup_chunks" VALUES(1,1,'Harbour (Hard)','Tags: #sqli #tides

The harbour master keeps the manifest in a database.',0);
INSERT INTO "writeup_chunks" VALUES(2,1,'Relay','Step 0: the relay answered request 0 after 0 seconds.
Step 1: the relay answered request 37 after 1 seconds.
Step 2: the relay answered request 74 after 2 seconds.
Step 3: the relay answered request 111 after 3 seconds.
Step 4: the relay answered request 148 after 4 seconds.
Step 5: the relay answered request 185 after 5 seconds.
Step 6: the relay answered request 222 after 6 seconds.
Step 7: the relay answered request 259 after 7 seconds.
Step 8: the relay answered request 296 after 8 seconds.
Step 9: the relay answered request 333 after 0 seconds.
Step 10: the relay answered request 370 after 1 seconds.
Step 11: the relay answered request 407 after 2 seconds.
Step 12: the relay answered request 444 after 3 seconds.
Step 13: the relay answered request 481 after 4 seconds.
Step 14: the relay answered request 518 after 5 seconds.
Step 15: the relay answered request 555 after 6 seconds.
Step 16: the relay answered request 592 after 7 seconds.
Step 17: the relay answered request 629 after 8 seconds.
Step 18: the relay answered request 666 after 0 seconds.
Step 19: the relay answered request 703 after 1 seconds.
Step 20: the relay answered request 740 after 2 seconds.
Step 21: the relay answered request 777 after 3 seconds.
Step 22: the relay answered request 814 after 4 seconds.
Step 23: the relay answered request 851 after 5 seconds.
Step 24: the relay answered request 888 after 6 seconds.
Step 25: the relay answered request 925 after 7 seconds.
Step 26: the relay answered request 962 after 8 seconds.
Step 27: the relay answered request 999 after 0 seconds.
Step 28: the relay answered request 1036 after 1 seconds.
Step 29: the relay answered request 1073 after 2 seconds.
Step 30: the relay answered request 1110 after 3 seconds.
Step 31: the relay answered request 1147 after 4 seconds.
Step 32: the relay answered request 1184 after 5 seconds.
Step 33: the relay answered request 1221 after 6 seconds.
Step 34: the relay answered request 1258 after 7 seconds.
Step 35: the relay answered request 1295 after 8 seconds.
Step 36: the relay answered request 1332 after 0 seconds.
Step 37: the relay answered request 1369 after 1 seconds.
Step 38: the relay answered request 1406 after 2 seconds.
Step 39: the relay answered request 1443 after 3 seconds.
Step 40: the relay answered request 1480 after 4 seconds.
Step 41: the relay answered request 1517 after 5 seconds.
Step 42: the relay answered request 1554 after 6 seconds.
Step 43: the relay answered request 1591 after 7 seconds.
Step 44: the relay answered request 1628 after 8 seconds.
Step 45: the relay answered request 1665 after 0 seconds.
Step 46: the relay answered request 1702 after 1 seconds.
Step 47: the relay answered request 1739 after 2 seconds.
Step 48: the relay answered request 1776 after 3 seconds.
Step 49: the relay answered request 1813 after 4 seconds.
Step 50: the relay answered request 1850 after 5 seconds.
Step 51: the relay answered request 1887 after 6 seconds.',1);
INSERT INTO "writeup_chunks" VALUES(3,1,'Relay','est 1776 after 3 seconds.
Step 49: the relay answered request 1813 after 4 seconds.
Step 50: the relay answered request 1850 after 5 seconds.
Step 51: the relay answered request 1887 after 6 seconds.
Step 52: the relay answered request 1924 after 7 seconds.
Step 53: the relay answered request 1961 after 8 seconds.
Step 54: the relay answered request 1998 after 0 seconds.
Step 55: the relay answered request 2035 after 1 seconds.
Step 56: the relay answered request 2072 after 2 seconds.
Step 57: the relay answered request 2109 after 3 seconds.
Step 58: the relay answered request 2146 after 4 seconds.
Step 59: the relay answered request 2183 after 5 seconds.
Step 60: the relay answered request 2220 after 6 seconds.
Step 61: the relay answered request 2257 after 7 seconds.
Step 62: the relay answered request 2294 after 8 seconds.
Step 63: the relay answered request 2331 after 0 seconds.
Step 64: the relay answered request 2368 after 1 seconds.
Step 65: the relay answered request 2405 after 2 seconds.
Step 66: the relay answered request 2442 after 3 seconds.
Step 67: the relay answered request 2479 after 4 seconds.
Step 68: the relay answered request 2516 after 5 seconds.
Step 69: the relay answered request 2553 after 6 seconds.',2);
INSERT INTO "writeup_chunks" VALUES(4,1,'Way in','Log in with the password from the backup.

```bash
$ mysql -u root -p@PASSWORD@ manifest
```',3);
INSERT INTO "writeup_chunks" VALUES(5,1,'Check','```python
import requests

def main():
    reply = requests.get("http://harbour.example/status")
    print(reply.status_code)

main()
```',4);
INSERT INTO "writeup_chunks" VALUES(6,2,'Moves','The ferry shares a timetable with guests.

```bash
$ smbclient -L ferry.example
```',0);
INSERT INTO "writeup_chunks" VALUES(7,3,'Stays','The lighthouse listens on two ports.

```bash
$ nmap -sV lighthouse.example
```',0);
INSERT INTO "writeup_chunks" VALUES(8,4,'Buoy','The buoy reports the swell every minute.

```bash
$ snmpwalk buoy.example
```',0);
CREATE TABLE writeup_tags (
    writeup_id INTEGER,
    tag_id INTEGER,
    PRIMARY KEY (writeup_id, tag_id),
    FOREIGN KEY (writeup_id) REFERENCES writeups(id),
    FOREIGN KEY (tag_id) REFERENCES tags(id)
);
INSERT INTO "writeup_tags" VALUES(1,1);
INSERT INTO "writeup_tags" VALUES(1,2);
INSERT INTO "writeup_tags" VALUES(1,3);
INSERT INTO "writeup_tags" VALUES(1,4);
INSERT INTO "writeup_tags" VALUES(2,5);
INSERT INTO "writeup_tags" VALUES(3,5);
INSERT INTO "writeup_tags" VALUES(4,5);
CREATE TABLE writeups (
    id INTEGER PRIMARY KEY,
    filename TEXT NOT NULL,
    filepath TEXT UNIQUE NOT NULL,
    writeup_type TEXT NOT NULL,
    challenge_type TEXT,
    difficulty TEXT,
    title TEXT,
    indexed_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP,
    content_hash TEXT,
    parser_version TEXT
);
INSERT INTO "writeups" VALUES(1,'Harbour (web).md','@FOLDER@/notes/challenges/Harbour (web).md','challenge','web','Hard','Harbour (Hard)','2026-12-25 21:00:21','ed15ea6cf660456103f5d096a0338f46c3e63bc4282f658880059641cfadb75a','sections-v2');
INSERT INTO "writeups" VALUES(2,'moves.md','@FOLDER@/notes/moves.md','box',NULL,NULL,'Moves','2026-12-25 21:00:21','659c47ddd117da7618f5aa114ca68411289de50a6499bc0a751412a2f5fec45b','sections-v2');
INSERT INTO "writeups" VALUES(3,'stays.md','@FOLDER@/notes/stays.md','box',NULL,NULL,'Stays','2026-12-25 21:00:21','2603b5dadecd90481dc0c7e677d6ecd60a34f87b81ac21457e4f7c36e07afb2d','sections-v2');
INSERT INTO "writeups" VALUES(4,'Buoy.md','@FOLDER@/elsewhere/Buoy.md','box',NULL,NULL,'Buoy','2026-12-25 21:00:22','5852d9098be3ada69efa28c3e959d3d2514d929ad9cbb62df3cb14d91d5fccf5','sections-v2');
CREATE INDEX idx_technique_writeups_tech ON technique_writeups(technique_id);
CREATE INDEX idx_technique_writeups_wu ON technique_writeups(writeup_id);
CREATE INDEX idx_commands_tool ON commands(tool_id);
CREATE INDEX idx_commands_writeup ON commands(writeup_id);
CREATE INDEX idx_scripts_writeup ON scripts(writeup_id);
CREATE INDEX idx_writeups_type ON writeups(writeup_type);
CREATE INDEX idx_writeups_challenge_type ON writeups(challenge_type);
CREATE INDEX idx_tools_category ON tools(category_id);
CREATE INDEX idx_history_hash ON history_commands(command_hash);
CREATE INDEX idx_history_tool ON history_commands(tool_id);
CREATE INDEX idx_chunks_writeup ON writeup_chunks(writeup_id);
COMMIT;
PRAGMA user_version = 1;
