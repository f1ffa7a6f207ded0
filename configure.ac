AC_PREREQ([2.69])
AC_INIT([loadline], [0.3.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

dnl LOADLINE_NEED(PREFIX, MODULES, DEBIAN-PACKAGES, [OTHER-WAY-OUT])
AC_DEFUN([LOADLINE_NEED], [PKG_CHECK_MODULES([$1], [$2], [],
    [AC_MSG_ERROR([$2 is missing or too old: install $3$4])])
dnl Other projects' headers are not held to our warnings.
$1_CFLAGS=$(echo " [$]$1_CFLAGS" | sed 's/ -I/ -isystem /g')])

LOADLINE_NEED([GLIB], [gio-2.0 >= 2.68], [libglib2.0-dev])
dnl RHEL 9 has this GLib and this SQLite. The macros make any use of a later GLib a warning.
GLIB_CFLAGS="$GLIB_CFLAGS -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68"
GLIB_CFLAGS="$GLIB_CFLAGS -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68"
LOADLINE_NEED([EVENT], [libevent_core >= 2.1], [libevent-dev])
LOADLINE_NEED([SQLITE], [sqlite3 >= 3.34], [libsqlite3-dev])
LOADLINE_NEED([JANSSON], [jansson >= 2.13], [libjansson-dev])
LOADLINE_NEED([OPENSSL], [libssl >= 1.1.1 libcrypto], [libssl-dev])
LOADLINE_NEED([GSL], [gsl], [libgsl-dev])
AC_SEARCH_LIBS([csv_parse], [csv], [], [AC_MSG_ERROR([libcsv is missing: install libcsv-dev])])

dnl LOADLINE_DRIVER(NAME, PREFIX, USUAL-MODULES, DEBIAN-PACKAGES)
AC_DEFUN([LOADLINE_DRIVER], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1],
    [leave out the $1 driver; --with-$1=MODULES builds it on other pkg-config modules than $3])],
    [], [with_$1=yes])
AS_IF([test "$with_$1" = yes], [with_$1="$3"])
AS_IF([test "$with_$1" != no], [
    LOADLINE_NEED([$2], [$with_$1], [$4], [, or configure --without-$1])
    AC_DEFINE([WITH_$2], [1], [Build the $1 driver.])
    have_driver=yes])
AM_CONDITIONAL([WITH_$2], [test "$with_$1" != no])])

have_driver=no
LOADLINE_DRIVER([mysql], [MYSQL], [libmariadb], [libmariadb-dev])
LOADLINE_DRIVER([pgsql], [PGSQL], [libpq], [libpq-dev])
LOADLINE_DRIVER([redis], [REDIS], [hiredis], [libhiredis-dev])
AS_IF([test "$have_driver" = no], [AC_MSG_ERROR([at least one driver is needed])])

AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi],
    [do not build loadline-mpi, which is otherwise built where MPI is found])], [], [with_mpi=check])
AS_CASE([$with_mpi],
    [check], [PKG_CHECK_EXISTS([mpi-c], [with_mpi=mpi-c],
                  [PKG_CHECK_EXISTS([ompi-c], [with_mpi=ompi-c],
                      [PKG_CHECK_EXISTS([mpich], [with_mpi=mpich], [with_mpi=no])])])],
    [yes], [with_mpi=mpi-c])
AS_IF([test "$with_mpi" != no],
    [LOADLINE_NEED([MPI], [$with_mpi], [libopenmpi-dev], [, or configure --without-mpi])])
AM_CONDITIONAL([WITH_MPI], [test "$with_mpi" != no])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [],
    [AC_MSG_NOTICE([make check will need cmocka: install libcmocka-dev])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make the compiler's warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
