//! The airline record that the flight jobs share, and its input format.
//!
//! It reads the ASA Data Expo's CSV, with or without its header, and the exports of the US Bureau of
//! Transportation Statistics (BTS). Their names differ mostly as `ArrDelay` and `ARR_DELAY` do, which [`Csv`]
//! sees to, and in one date column that stands for four.

use std::hint::black_box;

use mr::{Column, Csv, Cutting, FromCell, InputFormat, Key, Result, Row, Split, Task, bad_record};

use crate::flight_date;

pub const DATE_FORMAT: Key = Key::new(
    flight_date::FORMAT_KEY,
    "",
    "How FL_DATE is written, if its day and month could be taken for each other: %m/%d/%Y or %d/%m/%y, say.",
);

const STANDARD_ORDER: &str = "Year,Month,DayofMonth,DayOfWeek,DepTime,CRSDepTime,ArrTime,CRSArrTime,\
    UniqueCarrier,FlightNum,TailNum,ActualElapsedTime,CRSElapsedTime,AirTime,ArrDelay,DepDelay,Origin,Dest,\
    Distance,TaxiIn,TaxiOut,Cancelled,CancellationCode,Diverted,CarrierDelay,WeatherDelay,NASDelay,\
    SecurityDelay,LateAircraftDelay";

macro_rules! fields {
    ($($field:ident),*) => {
        /// A column that a job can read, under its name in the Data Expo's header.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Field { $($field),* }

        const FIELDS: &[(Field, &str)] = &[$((Field::$field, stringify!($field))),*];
    };
}

fields! {
    Year, Month, DayofMonth, DayOfWeek, DepTime, ArrTime, Origin, Dest, Distance,
    ActualElapsedTime, CRSElapsedTime, DepDelay, ArrDelay, Cancelled, Diverted, UniqueCarrier
}

impl Field {
    fn is_read_from_date(self, row: Row) -> bool {
        self.is_in_date() && row.name(self as usize) != FIELDS[self as usize].1
    }

    fn is_in_date(self) -> bool {
        matches!(self, Self::Year | Self::Month | Self::DayofMonth | Self::DayOfWeek)
    }
}

/// One flight. A field is parsed only when it is asked for, and is `None` where it is missing.
#[derive(Clone, Copy)]
pub struct Flight<'a> {
    row: Row<'a>,
    /// Whether one date stands for any of the calendar's columns.
    has_date: bool,
    date_format: &'a Option<String>,
}

impl<'a> Flight<'a> {
    /// The row as it is in the file.
    pub fn line(&self) -> &'a [u8] {
        self.row.line()
    }

    /// The year, month, day of the month, or day of the week from 1 for Monday.
    #[inline(always)]
    pub fn calendar(&self, field: Field) -> Result<Option<u16>> {
        // The call gets a copy of the row, or else every flight would be written to memory for it.
        let part = if self.has_date {
            part_of_date(black_box(self.row), self.date_format, field)?
        } else {
            self.get(field)?
        };
        Ok(part)
    }

    /// From 1 to 12, or else the flight is a bad record.
    #[inline(always)]
    pub fn month(&self) -> Result<u16> {
        match self.calendar(Field::Month)? {
            Some(month @ 1..=12) => Ok(month),
            Some(other) => Err(bad_record(format!("Month is {other}, which is not from 1 to 12"))),
            None => Err(bad_record("Month is missing")),
        }
    }

    /// A time of day, as the number hhmm.
    #[inline(always)]
    pub fn time(&self, field: Field) -> Result<Option<u16>> {
        self.get(field)
    }

    /// Minutes or miles.
    #[inline(always)]
    pub fn amount(&self, field: Field) -> Result<Option<i32>> {
        self.get(field)
    }

    /// An airport's or a carrier's code.
    #[inline(always)]
    pub fn code(&self, field: Field) -> Result<Option<&'a [u8]>> {
        self.get(field)
    }

    /// Whether it was cancelled, or diverted. Missing counts as no.
    #[inline(always)]
    pub fn was(&self, field: Field) -> Result<bool> {
        Ok(self.get::<Option<bool>>(field)? == Some(true))
    }

    #[inline(always)]
    fn get<T: FromCell<'a>>(&self, field: Field) -> Result<T> {
        self.row.get(field as usize)
    }
}

#[cold]
#[inline(never)]
fn part_of_date(row: Row, date_format: &Option<String>, field: Field) -> Result<Option<u16>> {
    if !field.is_read_from_date(row) {
        return row.get(field as usize);
    }
    let Some(text) = row.get::<Option<&str>>(field as usize)? else { return Ok(None) };
    let date = flight_date::parse(text, date_format.as_deref())
        .map_err(|why| bad_record(format!("{} is `{text}`, {why}", row.name(field as usize))))?;
    Ok(Some(match field {
        Field::Year => date.year().unsigned_abs(),
        Field::Month => date.month() as u16,
        Field::DayofMonth => date.day() as u16,
        _ => date.weekday().to_monday_one_offset() as u16,
    }))
}

#[cold]
fn has_date_column(row: Row) -> bool {
    FIELDS.iter().any(|(field, _)| field.is_read_from_date(row))
}

/// The input format.
#[derive(Clone)]
pub struct Flights {
    csv: Csv,
    date_format: Option<String>,
}

impl Flights {
    /// For a job that reads these fields. A file may lack any other.
    pub fn reading(needed: &[Field]) -> Self {
        let flights = Self::with_lines(needed);
        Self { csv: flights.csv.declared_only(), ..flights }
    }

    /// For one that also reads whole rows.
    pub fn with_lines(needed: &[Field]) -> Self {
        let columns = FIELDS.iter().map(|&(field, name)| {
            let column = Column::new(name);
            let column = match field {
                _ if field.is_in_date() => column.or("FL_DATE").or("FlightDate"),
                Field::UniqueCarrier => {
                    column.or("OP_UNIQUE_CARRIER").or("Reporting_Airline").or("OP_CARRIER").or("Carrier")
                }
                _ => column,
            };
            if needed.contains(&field) { column } else { column.optional() }
        });
        Self { csv: Csv::new(columns).standard_order(STANDARD_ORDER.split(',')), date_format: None }
    }
}

impl InputFormat for Flights {
    type Record<'a> = Flight<'a>;

    fn setup(&mut self, task: &mut Task) -> Result<()> {
        self.date_format = task.config().get(flight_date::FORMAT_KEY)?;
        self.csv.setup(task)
    }

    fn inspect(&self, file: &mut Split) -> Result<Cutting> {
        self.csv.inspect(file)
    }

    fn read(&mut self, split: &mut Split, mut each: impl FnMut(Flight) -> Result<()>) -> Result<()> {
        let (mut has_date, date_format) = (None, &self.date_format);
        // A call for each row would cost `where` a tenth of its time.
        self.csv.read(
            split,
            #[inline(always)]
            |row| {
                let has_date = *has_date.get_or_insert_with(|| has_date_column(black_box(row)));
                each(Flight { row, has_date, date_format })
            },
        )
    }
}
