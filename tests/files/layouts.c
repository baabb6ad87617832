/* Tables as programs export them and people arrange them. */
#include "tests/files/dump.h"

#define CHECK(cases) check_cases(cases, G_N_ELEMENTS(cases), 0)

#define ROWS "2024-01-30,1.5\n2024-01-31,2\n"
#define READ "v\n2024-01-30 1.5\n2024-01-31 2"

static void finds_the_separator(void) {
  static const DumpCase cases[] = {
      {"\xef\xbb\xbf"
       "DATE , v\r\n2024-01-30, 1.5\r2024-01-31 ,2",
       READ},
      {"date;v\n2024-01-30;1,5\n2024-01-31;2\n", READ},
      {"date\tv\t\n2024-01-30\t1,5\t\n2024-01-31\t2\t\n", READ},
      {"date|v\n2024-01-30|1.5\n2024-01-31|2\n", READ},
      {"date         v\n2024-01-30  1.5\n2024-01-31    2\n", READ},
      {"sep=;\ndate;v\n2024-01-30;1,5\n2024-01-31;2\n", READ},
      {"date;Temp, C\n2024-01-30;1,5\n2024-01-31;2,5\n", "Temp, C\n2024-01-30 1.5\n2024-01-31 2.5"},
      {"date,v\n2024-01-30,1.5,,\n2024-01-31,2,\n", READ},
      {"Daily flights\n1,5\n2,5\n", "Daily flights\n0 1.5\n1 2.5"},
      {"t,v,note\n1,2,\"a \"\"b\"\",\r\nc\"\n", "v|note\n1 2 'a \"b\",\nc'"},
      {"t,caf\xe9\n1,2\n", "café\n1 2", {.encoding = "windows-1252"}},
      {"t,cafe\u0301,id\n1,2,Zu\u0308rich\n", "café\n1 [Zürich] 2"},
      {"t,caf\xe9\n1,2\n", "error: f:1: this is not UTF-8 text"},
      {"t,v\n1,2\n", "error: \"klingon\" is unknown", {.encoding = "klingon"}},
      {"date,v\n2024-01-30,1,5\n2024-01-31,2,5\n",
       "error: f:2: this row has 3 fields but the header has 2"},
      {"t,a,b\n1,2,3\n2,3,4\n3,4", "error: f:4: this row has 2 fields"},
      {"t,v\n1,\"5\n2,6\n", "error: f:2: a quotation mark is never closed"},
  };
  CHECK(cases);
}

static void finds_the_table(void) {
  static const DumpCase cases[] = {
      {"Sales; by day, 2024\n\n# a note\ndate,v\n" ROWS, READ},
      {"Report,\n,\ndate,v\n" ROWS ",\n  \n", READ},
      {"Station,Leeds\nLatitude,53.8\nExported,2024-02-01\n\nday,v\n" ROWS, READ},
      {"latitude,longitude,zone\n52.5,13.4,GMT\n\ntime,v\n" ROWS, READ},
      {"Details,Values\ndate,v\nyyyy-mm-dd,kW\n" ROWS, READ},
      {"Meter,Start date,Unit\n17,2024-01-30,W\nstamp,v\n" ROWS, READ},
      {",Hi,Low\ndate,Temp,Temp\n2024-01-30,2,1\n", "Hi Temp|Low Temp\n2024-01-30 2 1"},
      {"date,v\n,3.5,Grand total\n" ROWS, READ},
      {"Price,v\nTicker,ACME\nDate,\n" ROWS, READ},
      {"```csv\ndate,v\n" ROWS "```\n", READ},
      {"# date,v\n" ROWS, READ},
      {"date,v\n2024-01-30,1.5\n# moved\n#2024-01-30,9\ndate,v\n2024-01-31,2\n", READ},
      {"date,v\n" ROWS "Total,3.5\nSource: us\nSee the notes,\n", READ},
      {"shift,v\nday,1\nnight,2\nTotal,3\n", "shift|v\n0 'day' 1\n1 'night' 2"},
      {"id,date,v\nTotal,2024-01-30,1\n", "v\n2024-01-30 [Total] 1"},
      {ROWS, "value\n2024-01-30 1.5\n2024-01-31 2"},
      {"1700000000,5\n", "value\n2023-11-14T22:13:20Z 5"},
      {"2024-01-30;1,5\n2024-01-31;2,5\n", "value\n2024-01-30 1.5\n2024-01-31 2.5"},
      {"5\n6\n", "value\n0 5\n1 6"},
      {",0\n" ROWS, "0\n2024-01-30 1.5\n2024-01-31 2"},
      {"\"date\",\"v\"\n\"7\",\"2024-01-30\",1.5\n", "v\n2024-01-30 1.5"},
      {"t,a,b,note\n1,2,3\n2,3\n3,4,5,x\n", "a|b|note\n1 2 3 _\n2 3 _ _\n3 4 5 'x'"},
      {"Report\ndate,v\n", "v"},
      {"date,v\n2024-01-30,1.5\nrebooted\n2024-01-31,2\n", "error: f:3: this row has 1 field"},
      {"date,v\n2024-13-45,9\n" ROWS, "error: f:2: \"2024-13-45\""},
      {"date,v\nsoon,9\n" ROWS, "error: f:2: \"soon\""},
      {"date,v\n" ROWS "2024-02-0", "error: f:4: this row has 1 field"},
      {"timestamp,v\n1700000000 0\n1700000060 1\n", "error: f:2: this row has 1 field"},
      {"id,date,v\na,2024-01-30,1\nb;2024-01-31;7\n", "error: f:3: this row has 1 field"},
      {"1,5\n2,6\n", "error: must name the columns"},
      {"\n\n", "error: f is empty"},
  };
  CHECK(cases);
}

static void finds_the_time(void) {
  static const DumpCase cases[] = {
      {"Date,Time,v\n31/01/2024,6:30 PM,1", "v\n2024-01-31T18:30:00 1"},
      {"Datum;Uhrzeit;v\n31.01.2024;00:15 - 00:30;1", "v\n2024-01-31T00:15:00 1"},
      {"day,time,v\n20240131,23:00-24:00,1", "v\n2024-01-31T23:00:00 1"},
      {"date,at,v\n2024-01-31,01:00,1\n2024-01-31,02:00,2",
       "v\n2024-01-31T01:00:00 1\n2024-01-31T02:00:00 2"},
      {"date,sunrise,v\n2024-01-31,07:00,1", "sunrise|v\n2024-01-31 '07:00' 1"},
      {"a,b,v\n2024-01-31,07:00,1", "v\n2024-01-31T07:00:00 1", {.time = "a,b"}},
      {"Date;Time;DateTime;v\n2024-01-31;01:00;2024-01-31 01:00;1", "v\n2024-01-31T01:00:00 1"},
      {"Date;Time;v\n13/03/2004;18.00.00;2,6", "v\n2004-03-13T18:00:00 2.6"},
      {"Datum von;Datum bis;v\n31.01.2024 00:00;31.01.2024 00:15;1", "v\n2024-01-31T00:00:00 1"},
      {"time,v\n18:00:01,1", "error: without a date"},
      {"date,hour,peak time\n2024-01-30,7,08:00\n2024-01-31,9,09:00",
       "hour|peak time\n2024-01-30 7 '08:00'\n2024-01-31 9 '09:00'"},
      {"date,hour,v\n2024-01-31,7,1", "v\n2024-01-31T07:00:00 1"},
      {"YEAR,MO,DY,HR,minute,v\n1969,7,20,20,5,1", "v\n1969-07-20T20:05:00 1"},
      {"year,month,v\n2024,Feb,1\n2024,3,2", "v\n2024-02-01 1\n2024-03-01 2"},
      {"Year,Quarter,v\n2024,Q2,1\n2024,3,2", "v\n2024-04-01 1\n2024-07-01 2"},
      {"year,week,v\n2024,2,1", "v\n2024-01-08 1"},
      {"YEAR,DOY,v\n2024,60,1", "v\n2024-02-29 1"},
      {"LAST UPDATE,TIME_PERIOD,v\n2024-03-15,1999,:", "LAST UPDATE|v\n1999 '2024-03-15' _"},
      {"year,v\n1999,1", "v\n1999 1"},
      {"month,v\n202401,1", "v\n2024-01-01 1"},
      {"v,created_at\n1,1700000000", "v\n2023-11-14T22:13:20Z 1"},
      {"Date,v\n45322,1", "v\n2024-01-31 1"},
      {"\"Date Time, GMT-04:00\",v\n06/21/16 01:50:13 PM,1", "v\n2016-06-21T13:50:13-04:00 1"},
      {"time (UTC),v\n2024-01-31 18:00,1", "v\n2024-01-31T18:00:00Z 1"},
      {"t,v\n5,1\n9,2", "t|v\n0 5 1\n1 9 2", {.time = "none"}},
      {"ДАТА,v\n5,1", "v\n5 1", {.time = "дата"}},
      {"t,v\n5,1", "error: has no column \"when\"", {.time = "when"}},
  };
  CHECK(cases);
}

static void melts_wide_tables(void) {
  static const DumpCase cases[] = {
      {"Date,00:00,08:00,16:00,Sum\n31/01/2024,1,,3,4",
       "value\n2024-01-31T00:00:00 1\n2024-01-31T16:00:00 3"},
      {"meter,date,8:00,16:00,0:00\na,2024-01-31,1,,\nb,2024-01-31,,,3",
       "value\n2024-01-31T08:00:00 [a] 1\n2024-02-01T00:00:00 [b] 3"},
      {"state,country,lat,1/11/20,1/12/20,1/13/20\n,Chad,15.4,1,,\n,Mali,17.5,,,2",
       "value\n2020-01-11 [Chad] 1\n2020-01-13 [Mali] 2"},
      {"\"Source\",\"A bank\",\n\nName,Code,1990,1991,1992,\nChad,TCD,1,2,..,\n",
       "value\n1990 [Chad] 1\n1991 [Chad] 2\n1992 [Chad] _"},
      {"Year,Jan,Feb,Mar\n2023,1,2,3\n2024,4,,",
       "value\n2023-01-01 1\n2023-02-01 2\n2023-03-01 3\n2024-01-01 4"},
      {"year,Q1,Q2,Q3,Q4\n2023,,2,,4", "value\n2023-04-01 2\n2023-10-01 4"},
      {"shop,item,2024-01,2024-02,2024-03\na,x,1,,\nb,y,2,,",
       "value\n2024-01-01 [x] 1\n2024-01-01 [y] 2",
       {.ids = "item"}},
      {"Date,2024-01-01,2024-01-02,2024-01-03\nSales,1,,\nCosts,,,2",
       "value\n2024-01-01 [Sales] 1\n2024-01-03 [Costs] 2"},
      {",Jan,Feb,Mar\n1949,112,,\n1950,,,141", "value\n1949-01-01 112\n1950-03-01 141"},
      {"id,shop,d_1,d_2,d_3\na,x,1,,3", "value\n1 [a] 1\n3 [a] 3"},
      {"date,2001,2002,2003\n2024-01-31,1,2,3", "2001|2002|2003\n2024-01-31 1 2 3"},
      {"date,h1,h2,h3\n2024-01-31,1,2,3", "h1|h2|h3\n2024-01-31 1 2 3"},
  };
  CHECK(cases);
}

static void knows_exports(void) {
  static const DumpCase cases[] = {
      {"entity_id,state,last_changed\nswitch.a,on,2024-01-31T18:00:00.000Z\nswitch.a,unavailable,"
       "2024-01-31T19:00:00.000Z",
       "state\n2024-01-31T18:00:00Z [switch.a] 1\n2024-01-31T19:00:00Z [switch.a] !"},
      {"\"Series\";\"Time\";\"Value\"\n\"p\";\"2024-01-31T18:00:00+02:00\";null",
       "Value\n2024-01-31T18:00:00+02:00 [p] _"},
      {"name,tags,time,v\ncpu,host=a,1700000000000000000,1",
       "v\n2023-11-14T22:13:20Z [cpu/host=a] 1"},
      {"#group,false,false,false,false,true\n#datatype,string,long,dateTime:RFC3339,double,string\n"
       ",result,table,_time,_value,_field\n,,0,2024-01-31T18:00:00Z,1,a\n\n"
       "#group,false,false,false,false,true,true\n,result,table,_time,_value,host,_field\n,,1,2024-"
       "01-31T18:00:00Z,2,h,b\n",
       "_value\n2024-01-31T18:00:00Z [a/] 1\n2024-01-31T18:00:00Z [b/h] 2"},
  };
  CHECK(cases);
}

static void reads_json(void) {
  static const DumpCase cases[] = {
      {"// note\n{\"t\": 1, \"a\": 1.234}\r\n\n{\"on\": true, \"t\": 2, \"a\": NaN, \"s\": "
       "\"\\u00e9\\ud83d\\ude00\\n\"}",
       "a|on|s\n1 1.234 _ _\n2 _ 1 'é😀\n'"},
      {"{\"meta\": {\"time\": \"2024-01-31\"}, \"id\": \"a\", \"xy\": [1, {\"z\": null}], \"e\": "
       "{}}\n{\"e\": \"bye\"}",
       "xy.0|xy.1.z|e\n2024-01-31 [a] 1 _ _"},
      {"[\n  {\n    \"t\": 1,\n    \"v\": \"2,5\"\n  },\n  {\"t\": 2, \"v\": 3,},\n]",
       "v\n1 2.5\n2 3"},
      {"{\"t\": 1, \"v\": 1}\n{\"t\": 2, \"v\": \n{\"t\": 3, \"v\": 1}\n",
       "error: f:2: this JSON object is never closed"},
      {"{\"t\": 1, \"v\": 1}\n{\"t\": 2 \"v\": 1}", "error: f:2: this is not valid JSON"},
      {"{\"data\": [{\"v\": 1}, {\"v\": 2}]}", "error: one JSON object with lists"},
      {"{\"v\": {\"1704844800000\": 1, \"1704848400000\": 2}}", "error: one JSON object"},
      {"[1, 2]", "error: not a JSON object"},
  };
  CHECK(cases);
}

static void reads_line_protocol(void) {
  static const DumpCase cases[] = {
      {"# DML\nair,site=a\\ b,floor=1 temp=1.234,n=3i,ok=t,s=\"x, \\\"y\\\"\" 1700000000000000000\n"
       "air,floor=1,site=a\\ b temp=-2e1 1700000001000000000\n",
       "temp|n|ok|s\n2023-11-14T22:13:20Z [air,floor=1,site=a\\ b] 1.234 3 1 'x, \"y\"'\n"
       "2023-11-14T22:13:21Z [air,floor=1,site=a\\ b] -20 _ _ _"},
      {"air,site=a v=1 1700000000",
       "_measurement|v\n2023-11-14T22:13:20Z [a] 'air' 1",
       {.ids = "site"}},
      {"air v=1\nair v=2", "v\n0 [air] 1\n1 [air] 2"},
      {"air v=1\nair v=", "error: f:2: this is not line protocol"},
  };
  CHECK(cases);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/layouts/finds-the-separator", finds_the_separator);
  g_test_add_func("/layouts/finds-the-table", finds_the_table);
  g_test_add_func("/layouts/finds-the-time", finds_the_time);
  g_test_add_func("/layouts/melts-wide-tables", melts_wide_tables);
  g_test_add_func("/layouts/knows-exports", knows_exports);
  g_test_add_func("/layouts/reads-json", reads_json);
  g_test_add_func("/layouts/reads-line-protocol", reads_line_protocol);
  return g_test_run();
}
