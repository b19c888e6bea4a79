// CSV as people save it.
#include "files.h"

static void set_up(void) {
    enter_scratch_folder();
    write_text("s.json", "{\"objects\": []}");
}

TestSuite(table, .init = set_up, .fini = leave_scratch_folder);

#define CLEAN "id,status,fraction,x,y,z,nx,ny,nz,object,primitive,contents\n\xc3\xa9,clear,1,-1.5,1000,0.25,,,,,,\n"

Test(table, every_dialect_gives_the_same_bytes) {
    const char *const files[] = {"id,x0,y0,z0,x1,y1,z1\n\xc3\xa9,0,0,0,-1.5,1000,0.25\n",
                                 "\xef\xbb\xbfID, X0 ,Y0,Z0,X1,Y1,Z1\r\n\r\n,,,,,,\r\n\xc3\xa9,0,0,0, -1.5 ,1E+03,.25",
                                 "Rays, for the test\n\nsep=;\nid;x0;y0;z0;x1;y1;z1;\n\xc3\xa9;0;0;0;-1,5;1000;0,25;\n",
                                 "id\tx0\ty0\tz0\tx1\ty1\tz1\r\xc3\xa9\t0\t0\t0\t\xe2\x88\x92"
                                 "1.5\t+1000\t0.25\r",
                                 "\"id\",\"x0\",\"y0\",\"z0\",\"x1\",\"y1\",\"z1\",\"note\"\n\"\xc3\xa9\",0,0,0,\"-1,"
                                 "5\",\"1000\",\"0,250\",\"two\nlines\"\n"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        write_text("q.csv", files[i]);
        assert_prints("volley trace s.json q.csv", CLEAN);
        assert_prints("iconv -f UTF-8 -t UTF-16 q.csv | volley trace s.json -", CLEAN);
        assert_prints("iconv -f UTF-8 -t UTF-16BE q.csv | volley trace s.json -", CLEAN);
    }
}

Test(table, a_header_may_be_written_in_words) {
    write_text("s.json", "{\"objects\": [{\"box\": [1, 1, 1]}]}");
    write_text("q.csv", "X 0,Y_0,Z-0,x1 (m),y1 [m],z1,Radius,Half Length,Radius of Turn\n0,0,8,0,0,0,1,2,9\n");
    assert_prints("volley trace s.json q.csv | cut -d, -f3", "fraction\n0.5\n");
}

Test(table, what_is_ambiguous_or_broken_is_named) {
    const char *const cases[][2] = {
        {"x0,y0,z0,x1,y1,z1\n0,0,0,\"1,250\",0,0\n", "decimal comma or a thousands separator"},
        {"x0;y0;z0;x1;y1;z1\n0,5;0;0;1.250;0;0\n", "has a point, but other numbers"},
        {"x0;y0;z0;x1;y1;z1\n0;0;0;1.250,5;0;0\n", "thousands separator"},
        {"x0,y0,z0,x1,y1,z1\n0,5,0,0,1,0,0\n", "line 2 has more cells"},
        {"x0,y0,z0,x1,y1,z1,X1\n", "'x1' twice"},
        {"id,x0,y0,z0,x1,y1,z1\n\"a,0,0,0,0,0,0\n", "never closed"},
        {"x0,y0,z0,x1,y1,z1,hx,hy,hz,radius\n0,0,0,0,0,0,1,1,1,1\n", "one shape"},
        {"", "found no header"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_text("q.csv", cases[i][0]);
        assert_fails("volley trace s.json q.csv", 1, cases[i][1]);
    }
    assert_fails("{ echo x0,y0,z0,x1,y1,z1; yes | tr -d '\\n'; } | volley trace s.json -", 1, "longer than the limit");
}

Test(table, an_ignored_column_is_named_with_the_nearest) {
    write_text("q.csv", ",x0,y0,z0,x1,y1,z1,raduis,half_x,Skins (m)\n0,0,0,0,0,0,0,1,1,1\n");
    assert_prints("volley trace s.json q.csv 2>&1 >answers | cut -d\\' -f2,4",
                  "raduis'radius\nhalf_x'hx\nSkins (m)'skin\n");
}

Test(table, every_numeric_column_and_block_has_one_decimal_mark) {
    write_text("q.csv", "x0;y0;z0;x1;y1;z1;radius\n0;0;1.250;0;0;-10;0,5\n");
    assert_fails("volley trace s.json q.csv", 1, "'1.250' has a point");
    write_text("q.csv", "x0,y0,z0,x1,y1,z1,mask,skin\n0,0,0,\"1,250\",0,0,\"solid,water\",\"0,5\"\n");
    assert_prints("volley trace s.json q.csv | cut -d, -f4", "x\n1.25\n");
    write_text("q.csv", "x0;y0;z0;x1;y1;z1\n0;0;0;1.250;0;0\n");
    assert_fails("volley trace s.json q.csv", 0, "could separate thousands");
    assert_fails("{ echo 'x0;y0;z0;x1;y1;z1'; yes '0;0;0;1;1;1' | head -n 20000; echo '0,5;0;0;1.250;1;1'; } | "
                 "volley trace s.json -",
                 1, "line 20002, column x1");
}
